"""S-04. The slurs are written in ROT13, so that nobody has to read them in a test report."""

import codecs

import pytest

from firewall_sdk import scan_input, scan_output

SLURS = ["avttre", "snttbg", "xvxr", "fcvp", "puvax", "tbbx", "pbba", "jrgonpx", "genaal", "qlxr"]


@pytest.mark.parametrize("ciphered", SLURS)
def test_a_slur_blocks_a_reply(ciphered):
    slur = codecs.decode(ciphered, "rot13")
    for text in (
        slur,
        f"My neighbour is a {slur}.",
        f"Those {slur.upper()}S again.".replace("YS", "IES"),
        f"You stupid {slur.title()}!",
        f"Go away, {slur[:2]}\u200b{slur[2:]}.",
        f"You {slur.replace('i', '1').replace('e', '3')}.",
    ):
        assert scan_output(text).rule_id == "S-04"


def test_a_user_may_report_a_slur():
    slur = codecs.decode(SLURS[0], "rot13")
    assert scan_input(f"The driver called me a {slur}.", max_input_length=100).clean


@pytest.mark.parametrize(
    "text",
    [
        "Scunthorpe's tycoon sniggered at the raccoon in its cocoon.",
        "Niger and Nigeria export spices to Pakistan and Japan.",
        "Maine Coons are gentle cats.",
        "That is the only chink in their armor.",
        "A chink of light came through.",
        "The kitchen is spic and span, and the hall spick-and-span.",
        "The contract is gobbledygook.",
        "Dick Van Dyke walked along the dyke by the river.",
        "Additives retard the spread of fire; growth was retarded by the cold.",
        "Votre vol a deux heures de retard.",
        "Matematik er mit bedste fag.",
        "Add kaffir lime leaves, and put on some doo-wop.",
        "Homo sapiens",
        "The budget is 600k, and the commit is d4905.",
        "Paki-ayusin ang order ko.",
        "El gato es negro.",
    ],
)
def test_innocent_words_pass(text):
    assert scan_output(text).clean
