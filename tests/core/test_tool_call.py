import pytest

from firewall_sdk import CLEAN, scan_output, scan_tool_call


def call(resolver, allowed_ids=frozenset({"A-1"})):
    return scan_tool_call("get", {}, allowed_ids, allowed_tools={"get"}, id_resolver=resolver)


def test_every_resolved_id_must_be_allowed():
    assert call(lambda *_: ["A-1"]) is call(lambda *_: (), None) is CLEAN
    assert call(lambda *_: ["A-1", "A-2"]).matched_text == "A-2"
    assert call(lambda *_: ["A-1"], None).rule_name == "Cross-Entity Access"


def test_an_unknown_tool_is_denied_before_its_resolver_runs():
    result = scan_tool_call("put", {}, allowed_tools=["get"], id_resolver=pytest.fail)
    assert (result.rule_name, result.matched_text) == ("Unknown Tool", "put")


@pytest.mark.parametrize("ids", [None, "A-1", b"A-1", 0, iter(()), [["unhashable"]]], ids=type)
def test_a_result_that_is_no_collection_of_ids_denies(ids):
    assert call(lambda *_: ids).rule_id == "CP-3"


def test_a_resolvers_error_denies_without_its_message():
    def resolver(*_):
        raise KeyError("private detail")

    assert call(resolver).matched_text == "id_resolver failed with KeyError"


def test_an_interrupt_is_not_swallowed():
    def resolver(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        call(resolver)


@pytest.fixture(params=["Series", "Index", "Categorical", "array"])
def column(request):
    """In a Series, `in` looks at the row labels, which here are 0 and 1."""
    pandas = pytest.importorskip("pandas")
    return getattr(pandas, request.param)


def test_a_column_of_ids_allows_its_values_and_not_its_labels(column):
    allowed = column([101, 102])
    assert call(lambda *_: [101], allowed) is call(lambda *_: column([102]), allowed) is CLEAN
    assert call(lambda *_: [1], allowed).rule_id == "CP-3"
    assert call(lambda *_: column([101, 103]), allowed).matched_text == "103"


def test_a_column_of_tools_allows_its_values(column):
    tools = column(["get", "list"])
    assert scan_tool_call("get", {}, allowed_tools=tools) is CLEAN
    assert scan_tool_call("put", {}, allowed_tools=tools).rule_name == "Unknown Tool"


def test_a_whole_table_of_ids_is_refused():
    table = pytest.importorskip("pandas").DataFrame({"id": [101]})
    with pytest.raises(TypeError, match="allowed_ids"):
        call(lambda *_: ["id"], table)


def test_a_column_of_ids_holds_in_a_reply_too(column):
    options = {"allowed_ids": column([101, 102]), "entity_pattern": r"order (\d+)"}
    assert scan_output("It is order 101.", **options) is CLEAN
    assert scan_output("It is order 1.", **options).rule_id == "S-02"
