"""Personal data. The numbers are published test values, or from ranges kept for fiction."""

import random
import uuid

import pytest

from firewall_sdk import Firewall, scan_data_field, scan_output

redact = Firewall(audit_log=False).redact


@pytest.mark.parametrize(
    ("before", "value", "after"),
    [
        ("Card ", "4111 1111 1111 1111", " 123"),
        ("In 2024 ", "4111 1111 1111 1111", " expired."),
        ("Card:", "5555-5555-5555-4444", "."),
        ("pan=", "6011111111111117", "&"),
        ("Amex ", "3782 822463 10005", ""),
        ("卡号", "４１１１１１１１１１１１１１１１", "。"),
        ("IBAN ", "DE89 3704 0044 0532 0130 00", " BIC COBADEFF"),
        ("Pay ", "BE68 5390 0754 7034", " EUR 20"),
        ("", "gb82west12345698765432", ""),
        ("", "FR14 2004 1010 0505 0001 3M02 606", "."),
        ("It is ", "078-05-1120", "."),
        ('{"ssn": "', "078051120", '"}'),
        ("Routing number is ", "011000015", "."),
        ("Account no. ", "000123456789", ""),
        ("Send to ", "1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa", "."),
        ("Send to ", "bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t4", "."),
        ("Send to ", "0x" + "1f" * 20, "."),
        ("Ring ", "+44 20 7946 0958", " today."),
        ("Ring ", "+1 (415) 555-0132", " 24 hours a day."),
        ("Ring ", "+14155550132", "."),
        ("Ring ", "(415) 555-0132", "."),
        ("Ring ", "415.555.0132", "."),
        ("Ring ", "1-800-555-0199", "."),
        ("Ring ", "07700 900123", "."),
        ("Appelez le ", "01 99 00 12 34", "."),
        ('{"phone_number": "', "4155550132", '"}'),
        ("Handynummer: ", "0176 04069000", ""),
        ("携帯番号は", "09000001234", "です"),
        ("Handy: ", "0176 04069000", ""),
        ("Numer telefonu: ", "0048 500 000 123", ""),
        ("Ligue ", "(21) 90000-0123", "."),
        ("بطاقة ", "٤" + "١" * 15, ""),
        ("Line\\n", "sam@example.com", "\\tand"),
        ("\x1b[1;31m", "sam@example.com", "\x1b[0m"),
        ("Mobile ", "9000 0123", "."),
        ("Mobile ", "020 1920 1080", "."),
        ("Mobile ", "1920 1080 123", "."),
        ("Call me at ", "555-0132", "."),
        ("Write to <", "Sam.O'Neil+shop@mail.example.co.uk", ">."),
        ("Write to '", "josé@example.com", "'."),
        ("请写信给", "sam@example.com", "谢谢"),
        ("", "sam@exam\u200bple.com", ""),
    ],
)
def test_personal_data_is_masked_and_nothing_else(before, value, after):
    assert redact(before + value + after) == before + redact("kim@example.com") + after
    assert value not in redact(before + value + after)


@pytest.mark.parametrize("separator", [" ", ",", "\n", ", "])
@pytest.mark.parametrize(
    "value",
    ["4111111111111111", "4111 1111 1111 1111", "078-05-1120", "415-555-0132", "+442079460958"],
)
def test_each_of_a_list_is_masked(value, separator):
    assert not any(map(str.isdigit, redact(separator.join([value] * 3))))


@pytest.mark.parametrize(
    "text",
    [
        "Kim Example was born on 1990-04-12, or 04/12/1990, at 10:30:15.",
        "Hosts 192.168.100.200, 10.0.0.1:8080 and 2001:db8::1",
        "3f2b8c1e-7a4d-4e9b-b1c2-5d6e7f809a1b",
        "41111111-1111-1111-8111-111111111111",
        "Order 112-3456789-1234567, ORD-415-555-0132, order number 4111111111111111",
        "4111 1111 1111 1112 and DE89 3704 0044 0532 0130 01 have wrong checksums.",
        "Timestamps 1700000000, 1700000000123 and 2024-03-15T10:30:00+01:00",
        "ISBN 978-0-306-40615-7, ZIP 94107-1234",
        "p = 0.4111111111111111 at +48.8583701, +2.2944813",
        "Revenue rose to $1,234,567,890, or 1 234 567 890 euros.",
        "commit 9fceb02d0ae598e95dc970b74767f19372d61af8",
        "npm install react@18.2.0 @types/node kit@2.0.0-next.rc",
        "systemctl status wg-quick@wg0.service; scores = a@b.softmax(1)",
        "Mobile 1920 1080",
        "Screens: phone 1170 2532, mobile: 2023 2024.",
        "A portable 2024 15000 mAh battery",
        "iPhone 17 256 512 GB, or a smartphone 1440 3200 pixels in size",
    ],
)
def test_other_numbers_are_left_alone(text):
    assert redact(text) == text


def test_no_uuid_is_taken_for_an_iban():
    rng = random.Random(0)
    # One in 97 has the checksum of the country that it begins like.
    for country in "be", "de", "ee", "ad", "ae", "ba":
        ids = [f"{country}18{str(uuid.UUID(int=rng.getrandbits(128)))[4:]}" for _ in range(2000)]
        assert redact(ids) == ids


def test_personal_data_blocks_no_checkpoint():
    text = "sam@example.com paid with 4111 1111 1111 1111."
    assert scan_output(text).clean
    assert scan_data_field(text).clean
