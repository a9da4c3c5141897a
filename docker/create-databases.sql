-- Postgres runs this once, when its volume is empty. Neither role can open the other's databases.
\getenv catalog_password CATALOG_PASSWORD
\getenv temporal_password TEMPORAL_DB_PASSWORD

CREATE ROLE millrace LOGIN PASSWORD :'catalog_password';
CREATE DATABASE millrace OWNER millrace;

CREATE ROLE temporal LOGIN PASSWORD :'temporal_password';
CREATE DATABASE temporal OWNER temporal;
CREATE DATABASE temporal_visibility OWNER temporal;

REVOKE ALL ON DATABASE millrace, temporal, temporal_visibility FROM PUBLIC;
