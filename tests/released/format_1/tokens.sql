BEGIN TRANSACTION;
CREATE TABLE tokens (token TEXT PRIMARY KEY, value TEXT UNIQUE);
INSERT INTO "tokens" VALUES('tok_c54de0b9cbd26102076899d99a1e38f7','ann@example.com');
INSERT INTO "tokens" VALUES('tok_96fa1683fc6692564ae18cb538163845','bo@example.com');
INSERT INTO "tokens" VALUES('tok_ac8fe5770b940412c139de3ace3eb802','cy@example.com');
INSERT INTO "tokens" VALUES('tok_1097be4b8079fab8634ac34266960748','di@example.com');
INSERT INTO "tokens" VALUES('tok_d1e38f741c8fcc9f406992a3a3404a3d','ed@example.com');
COMMIT;
