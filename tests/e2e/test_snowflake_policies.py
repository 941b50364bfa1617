"""Snowflake's policies, as the stand-in shows them."""

import pytest

from tests.e2e.test_snowflake import Copy
from tests.support.snowflake.server import stand_in


@pytest.fixture
def copy(tmp_path):
    with stand_in() as server:
        yield Copy(server, tmp_path)


@pytest.mark.parametrize("compared", [{}, {"target_table": None, "target_query": "SELECT * FROM orders"}])
def test_a_row_access_policy_is_an_error_unless_the_role_is_exempt(copy, compared):
    copy.server.warehouse.row_policies.add("ORDERS")
    error = copy.error(compared)
    assert 'a row access policy may hide rows of "ORDERS' in error
    assert "exempt_from_policies" in error
    copy.finds_drift(compared, exempt_from_policies=True)


def test_a_masked_column_is_an_error_only_when_it_is_compared(copy):
    copy.server.warehouse.masks.add(("ORDERS", "NOTE"))
    assert "a masking policy may hide the values of 'NOTE'" in copy.error()
    assert copy.run({"exclude_columns": ["note"]})["state"] == "in_sync"
    copy.finds_drift(exempt_from_policies=True)
