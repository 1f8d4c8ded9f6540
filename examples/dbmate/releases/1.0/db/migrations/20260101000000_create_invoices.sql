-- migrate:up
CREATE TABLE invoices (id integer PRIMARY KEY, total integer NOT NULL);

-- migrate:down
DROP TABLE invoices;
