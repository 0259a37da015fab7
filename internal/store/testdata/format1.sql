-- A store as format 1 wrote it. Never edit this file: later formats must migrate it.
PRAGMA journal_mode = WAL;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE checkpoints (
    session INTEGER NOT NULL REFERENCES sessions,
    key     TEXT NOT NULL,
    data    TEXT NOT NULL,
    PRIMARY KEY (session, key)
) STRICT;
INSERT INTO "checkpoints" VALUES(1,'delegation/d1','{"state":"landed"}');
CREATE TABLE events (
    session      INTEGER NOT NULL REFERENCES sessions,
    seq          INTEGER NOT NULL,
    time         INTEGER NOT NULL,
    type         TEXT NOT NULL,
    role         TEXT NOT NULL,
    delegation   TEXT NOT NULL,
    conversation TEXT NOT NULL,
    body         TEXT NOT NULL
) STRICT;
INSERT INTO "events" VALUES(1,1,1798000000000000007,'start','','','','{"session":"0123456789ab","repo":"/repo","models":{"orchestrator":"anthropic/claude-fable-5"},"budget_usd":10,"sandbox":"full"}');
INSERT INTO "events" VALUES(1,2,1798000001000000007,'request','','','','{"text":"add a flag''); DROP TABLE events; --\u0000"}');
INSERT INTO "events" VALUES(1,3,1798000002000000007,'message','orchestrator','','main','{"conversation":"main","from":"user","text":"see","images":[{"media_type":"image/png","data":"AP8="}],"shared":true}');
INSERT INTO "events" VALUES(1,5,1798000004000000007,'message','orchestrator','','main','{"conversation":"main","from":"assistant","calls":[{"id":"c1","name":"implement","input":"{\"spec\": "}],"raw":[{"z":"a<b&c","a":"\u00e9é","n":1.0}],"wire":"anthropic","model":"claude-fable-5","context_tokens":16}');
INSERT INTO "events" VALUES(1,6,1798000005000000007,'brief','implementer','d1','','{"spec":"spec","files":["a.go"],"writes":["*.go"],"acceptance":[{"command":"go test","expect":"ok","no_new_failures":true}]}');
INSERT INTO "events" VALUES(1,7,1798000006000000007,'pack','implementer','d1','d1.1','{"conversation":"d1.1","model":"gpt-5.6-luna","pieces":[{"name":"a.go","source":"brief","bytes":9}]}');
INSERT INTO "events" VALUES(1,8,1798000007000000007,'message','implementer','d1','d1.1','{"conversation":"d1.1","from":"tool","text":"no","call_id":"c2","is_error":true}');
INSERT INTO "events" VALUES(1,11,1798000010000000007,'action','implementer','d1','','{"command":"ls","exit_code":1,"files":["a.go"]}');
INSERT INTO "events" VALUES(1,12,1798000011000000007,'checks','implementer','d1','','{"round":1,"results":[{"command":"go test","passed":true,"summary":"ok","seconds":2}]}');
INSERT INTO "events" VALUES(1,13,1798000012000000007,'progress','implementer','d1','','{"state":"review","round":1,"detail":"ready"}');
INSERT INTO "events" VALUES(1,14,1798000013000000007,'diff','implementer','d1','','{"text":"+x","files":[{"path":"設計 メモ.md","added":2,"removed":1}],"follow_up":true}');
INSERT INTO "events" VALUES(1,15,1798000014000000007,'review','implementer','d1','','{"findings":[{"id":"f1","file":"a.go","line":3,"problem":"p","confidence":"low","severity":"minor","sent":true}]}');
INSERT INTO "events" VALUES(1,16,1798000015000000007,'landed','implementer','d1','','{"files":[{"path":"設計 メモ.md","added":2,"removed":1}]}');
INSERT INTO "events" VALUES(1,17,1798000016000000007,'undone','implementer','d1','','{"files":[{"path":"設計 メモ.md","added":2,"removed":1}]}');
INSERT INTO "events" VALUES(1,18,1798000017000000007,'notice','','','','{"text":"careful","warning":true}');
INSERT INTO "events" VALUES(1,19,1798000018000000007,'answer','orchestrator','','','{"text":"done","final":true}');
INSERT INTO "events" VALUES(1,20,1798000019000000007,'question','orchestrator','','','{"text":"more?"}');
INSERT INTO "events" VALUES(1,21,1798000020000000007,'result','','','','{"status":"question","session":"0123456789ab","answer":"more?","seconds":3,"cost_usd":null,"known_usd":0.375,"bill":null,"cache_hit_rate":0}');
CREATE TABLE sessions (
    n       INTEGER PRIMARY KEY,
    id      TEXT NOT NULL UNIQUE,
    repo    TEXT NOT NULL,
    title   TEXT NOT NULL,
    created INTEGER NOT NULL,
    updated INTEGER NOT NULL,
    status  TEXT NOT NULL,
    hosted  INTEGER NOT NULL DEFAULT 0
) STRICT;
INSERT INTO "sessions" VALUES(1,'0123456789ab','/repo','add a flag''); DROP TABLE events; --␀',1798000000000000000,1798000020000000000,'question',0);
CREATE TABLE usage (
    session      INTEGER NOT NULL REFERENCES sessions,
    seq          INTEGER NOT NULL,
    time         INTEGER NOT NULL,
    role         TEXT NOT NULL,
    delegation   TEXT NOT NULL,
    conversation TEXT NOT NULL,
    provider     TEXT NOT NULL,
    model        TEXT NOT NULL,
    purpose      TEXT NOT NULL,
    tier         TEXT NOT NULL,
    input        INTEGER NOT NULL,
    cache_read   INTEGER NOT NULL,
    write_short  INTEGER NOT NULL,
    write_long   INTEGER NOT NULL,
    output       INTEGER NOT NULL,
    reasoning    INTEGER NOT NULL,
    cost_usd     REAL, -- NULL if the model has no price
    seconds      REAL NOT NULL,
    regional     INTEGER NOT NULL,
    estimated    INTEGER NOT NULL,
    subscription INTEGER NOT NULL,
    PRIMARY KEY (session, seq)
) STRICT, WITHOUT ROWID;
INSERT INTO "usage" VALUES(1,4,1798000003000000007,'orchestrator','','main','anthropic','claude-fable-5','discarded','batch',1,2,3,4,6,5,0.125,1.5,1,0,0);
INSERT INTO "usage" VALUES(1,9,1798000008000000007,'implementer','d1','d1.1','codex','gpt-5.6-luna','','',0,0,0,0,0,0,0.25,0.0,0,0,1);
INSERT INTO "usage" VALUES(1,10,1798000009000000007,'implementer','d1','d1.2','ollama','qwen3','','',0,0,0,0,0,0,NULL,0.0,0,1,0);
CREATE INDEX events_in_order ON events (session, seq, type, delegation, conversation);
COMMIT;
