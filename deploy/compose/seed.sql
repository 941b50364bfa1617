-- A shop, a warehouse that holds a copy of its orders, and a role that may only read them.
\getenv password POSTGRES_PASSWORD
CREATE ROLE driftd LOGIN PASSWORD :'password';

CREATE DATABASE shop;
\connect shop
CREATE TABLE orders (id bigint PRIMARY KEY, customer text NOT NULL, amount numeric(10, 2) NOT NULL);
INSERT INTO orders SELECT n, 'customer ' || n % 500, n % 9000 / 100.0 FROM generate_series(1, 50000) AS n;
GRANT SELECT ON orders TO driftd;

\connect postgres
CREATE DATABASE warehouse TEMPLATE shop;
