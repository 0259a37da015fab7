package store

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"slices"
	"time"

	"bungyo/internal/event"
)

// A Filter selects a session's events. An empty field selects all.
type Filter struct {
	Types      []string
	Delegation string
	// Conversation selects the messages, usage and pack of one conversation.
	Conversation string
	// Last keeps only this many of the newest events.
	Last int
}

// filtered ends a query of events or usage. Its arguments are the session's id,
// the delegation, the conversation and the limit.
const filtered = ` session = (SELECT n FROM sessions WHERE id = ?1)
	AND ?2 IN ('', delegation) AND ?3 IN ('', conversation) ORDER BY seq DESC LIMIT ?4`

type numbered struct {
	seq int64
	event.Event
}

// Events returns a session's events in order, without its checkpoints.
func (s *Store) Events(id string, f Filter) ([]event.Event, error) {
	args := []any{id, f.Delegation, f.Conversation, cmp.Or(f.Last, -1)}
	types, _ := json.Marshal(f.Types) // strings always encode
	rows, err := collect(s, scanEvent, `SELECT seq, time, role, delegation, type, body FROM events
		WHERE (json_array_length(?5) = 0 OR type IN (SELECT value FROM json_each(?5))) AND`+filtered, append(args, string(types))...)
	if err != nil {
		return nil, err
	}
	if len(f.Types) == 0 || slices.Contains(f.Types, event.Usage{}.Type()) {
		usage, err := collect(s, scanUsageEvent, `SELECT seq, `+usageColumns+` FROM usage WHERE`+filtered, args...)
		if err != nil {
			return nil, err
		}
		rows = append(rows, usage...)
	}
	slices.SortFunc(rows, func(a, b numbered) int { return cmp.Compare(a.seq, b.seq) })
	if f.Last > 0 {
		rows = rows[max(0, len(rows)-f.Last):]
	}
	events := make([]event.Event, len(rows))
	for i, row := range rows {
		events[i] = row.Event
	}
	return events, nil
}

func scanEvent(rows *sql.Rows, e *numbered) (err error) {
	var nanos int64
	var kind string
	var body sql.RawBytes
	if err := rows.Scan(&e.seq, &nanos, &e.Role, &e.Delegation, &kind, &body); err != nil {
		return err
	}
	e.Time = time.Unix(0, nanos)
	e.Body, err = event.Unmarshal(kind, body)
	return err
}

func scanUsageEvent(rows *sql.Rows, e *numbered) error {
	var row UsageRow
	err := row.scan(rows, &e.seq)
	e.Event = event.Event{Time: row.Time, Origin: row.Origin, Body: row.Usage}
	return err
}

// CallInputs returns the arguments of every tool call in a session. What models were told is most of a record, so that
// is not decoded: a message names its speaker just after its conversation.
func (s *Store) CallInputs(id string) ([]string, error) {
	return collect(s, scanText, `SELECT call.value ->> 'input' FROM events, json_each(body, '$.calls') AS call
		WHERE session = (SELECT n FROM sessions WHERE id = ?) AND events.type = 'message'
		AND instr(substr(body, 1, length(conversation) + 100), '"from":"assistant"')`, id)
}

// Checkpoints returns the newest data of each key that begins with the prefix.
func (s *Store) Checkpoints(id, prefix string) (map[string]json.RawMessage, error) {
	found, err := collect(
		s,
		func(rows *sql.Rows, c *event.Checkpoint) error { return rows.Scan(&c.Key, (*[]byte)(&c.Data)) },
		`SELECT key, data FROM checkpoints WHERE session = (SELECT n FROM sessions WHERE id = ?1) AND substr(key, 1, length(?2)) = ?2`,
		id,
		prefix,
	)
	byKey := make(map[string]json.RawMessage, len(found))
	for _, c := range found {
		byKey[c.Key] = c.Data
	}
	return byKey, err
}

// Record returns the events of a delegation, or of the whole session if it is "",
// followed by the session's checkpoints. It returns nothing if there are no such events.
func (s *Store) Record(id, delegation string) ([]event.Event, error) {
	events, err := s.Events(id, Filter{Delegation: delegation})
	if len(events) == 0 || err != nil {
		return nil, err
	}
	checkpoints, err := s.Checkpoints(id, "")
	for key, data := range checkpoints {
		events = append(events, event.Event{Body: event.Checkpoint{Key: key, Data: data}})
	}
	return events, err
}

// Delegations returns the ids of a session's delegations, oldest first.
func (s *Store) Delegations(id string) ([]string, error) {
	return collect(s, scanText, `SELECT delegation FROM events
		WHERE session = (SELECT n FROM sessions WHERE id = ?) AND type = 'brief' GROUP BY delegation ORDER BY min(seq)`, id)
}

func scanText(rows *sql.Rows, text *string) error { return rows.Scan(text) }
