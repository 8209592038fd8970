"""Values that the structure around them gives away, as objects and as JSON text."""

import json

import pytest

from firewall_sdk import Firewall

fw = Firewall(audit_log=False)
KEY, PASSWORD, PHONE = "fk3" + "9dk3lq0zm4xx71a8f", "Fake2031!", "4155550132"


@pytest.fixture(params=[lambda record: record, json.dumps], ids=["object", "text"])
def given_as(request):
    return request.param


@pytest.mark.parametrize(
    ("record", "value", "kind"),
    [
        ({"api_keys": [KEY]}, KEY, "SECRET"),
        ({"apiKeyList": [KEY]}, KEY, "SECRET"),
        ({"api_keys": [{"id": "k1", "key": KEY}]}, KEY, "SECRET"),
        ({"API_KEYS": {"maps": KEY}}, KEY, "SECRET"),
        ({"passwords": [PASSWORD]}, PASSWORD, "SECRET"),
        ({"password_history": [PASSWORD]}, PASSWORD, "SECRET"),
        ({"password": {"new": PASSWORD}}, PASSWORD, "SECRET"),
        ({"name": "password", "value": PASSWORD}, PASSWORD, "SECRET"),
        ({"env": [{"Name": "DB_PASSWORD", "Value": PASSWORD}]}, PASSWORD, "SECRET"),
        ({"phone": [PHONE]}, PHONE, "PHONE"),
        ({"phones": [PHONE]}, PHONE, "PHONE"),
        ({"phones": [int(PHONE)]}, PHONE, "PHONE"),
        ({"phone_numbers": [PHONE]}, PHONE, "PHONE"),
        ({"phone": {"number": PHONE}}, PHONE, "PHONE"),
        ({"phone": {"home": {"number": PHONE}}}, PHONE, "PHONE"),
        ({"phones": [{"type": "home", "number": PHONE}]}, PHONE, "PHONE"),
        ({"contacts": [{"type": "cell", "number": PHONE}]}, PHONE, "PHONE"),
        ({"telecom": [{"system": "phone", "value": PHONE}]}, PHONE, "PHONE"),
        ({"ssns": ["078051120"]}, "078051120", "SSN"),
        ({"account": {"number": "000123456789"}}, "000123456789", "ACCOUNT_NUMBER"),
        ({"orders": [{"number": "4111111111111111"}]}, "4111111111111111", "CARD"),
    ],
)
def test_the_value_alone_is_masked_and_comes_back(given_as, record, value, kind):
    def with_mask(mask):
        text = json.dumps(record).replace(f'"{value}"', value).replace(value, f'"{mask}"')
        return given_as(json.loads(text))

    vault = fw.vault()
    masked = vault.mask(given_as(record))
    assert masked == with_mask(f"<{kind}_1>")
    assert vault.restore(masked) == given_as(record)
    assert fw.redact(given_as(record)) == with_mask("[REDACTED]")


@pytest.mark.parametrize(
    "record",
    [
        {"tokens": ["the", "cat", "internationalization"]},
        {"keys": ["id", "name"]},
        {"max_tokens": 100, "tokens": {"input": 12345678}},
        {"next_page_tokens": [KEY]},
        {"api_keys": [{"id": KEY, "name": "production"}]},
        {"passwords": {"reset": "enabled", "algorithm": "argon2id"}},
        {"phones": [{"id": 12345678, "price": 1299000}]},
        {"phones": {"totalCount": 12345678}},
        {"phone": {"order": {"number": PHONE}}},
        {"cells": [12345678, {"value": 23456789}]},
        [{"name": "mobile", "value": 12345678}, {"name": "Phones", "value": 23456789}],
        [{"name": "password"}, {"value": PASSWORD}],
        {"name": "phone", "stock": {"value": 12345678}},
    ],
)
def test_ordinary_data_is_left_alone(given_as, record):
    given = given_as(record)
    assert fw.vault().mask(given) == fw.redact(given) == given


def test_a_record_may_name_its_value_afterwards():
    record = {"value": PASSWORD, "tags": {"name": "prod"}, "name": "password"}
    assert fw.redact(record) == record | {"value": "[REDACTED]"}


@pytest.mark.parametrize("end", ["", ', "é\\', "]]]}}", "[" * 5000], ids=len)
def test_json_that_breaks_off_is_read_as_far_as_it_goes(end):
    assert fw.redact(f'{{"phones": ["{PHONE}"{end}') == f'{{"phones": ["[REDACTED]"{end}'
