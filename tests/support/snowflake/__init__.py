"""A stand-in for Snowflake's SQL API v2 on loopback, written from its documentation."""
