-- A database as schema version 1 left it. Every release must open it whole, so this file never changes.
PRAGMA application_id = 1885627243;
PRAGMA user_version = 1;
CREATE TABLE operations (
	id INTEGER PRIMARY KEY AUTOINCREMENT, batch TEXT NOT NULL, pool TEXT NOT NULL,
	finished INTEGER NOT NULL, owner TEXT NOT NULL, body TEXT NOT NULL
);
CREATE INDEX operations_by_pool ON operations (pool, id);
CREATE INDEX operations_by_batch ON operations (batch);
CREATE INDEX operations_unfinished ON operations (id) WHERE finished = 0;
CREATE TABLE records (pool TEXT PRIMARY KEY, text TEXT NOT NULL, in_cloud INTEGER NOT NULL);

INSERT INTO records VALUES ('eks uid', 'the record', 1);
INSERT INTO operations VALUES (7, 'b7', 'eks uid', 1, '', '{
	"at": "2026-12-25T12:00:00Z", "actor": "cron", "reason": "weekend", "action": "suspend",
	"ref": {"source": "aws", "region": "eu-west-1", "cluster": "shop", "pool": "web", "clusterId": "c1", "poolId": "p1"},
	"provider": "eks", "login": "f00d", "command": "pooldeck undo 6", "undoes": 6,
	"before": {
		"sizes": {"mode": "bounded", "min": 1, "desired": 3, "max": 5}, "unpinned": true,
		"taints": [{"key": "a", "value": "b", "effect": "NoSchedule"}], "labels": {"c": "d"}, "settings": {"e": "f"}
	},
	"after": {"sizes": {"mode": "fixed", "min": null, "desired": 0, "max": null}, "asleep": true},
	"summary": "desired 3 to 0", "nodes": ["n1"], "definition": "{}",
	"record": "the record", "formerRecord": "an older one", "formerLocal": {"text": "an older one", "inCloud": true},
	"token": "t", "phase": "accepted", "sentAt": "2026-12-25T12:00:01Z", "deadline": "2026-12-25T12:20:01Z",
	"receipt": {"taskId": "task", "requestId": "request", "poolId": "p2"},
	"outcome": "failed", "error": "it broke", "warnings": ["careful"], "ended": "2026-12-25T12:03:00Z"
}');
