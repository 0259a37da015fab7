package store

import (
	"database/sql"
	"strings"
	"time"

	"bungyo/internal/event"
)

// A UsageFilter selects usage. An empty field selects all.
type UsageFilter struct {
	Session, Repo string
	Since         time.Time
}

// A UsageRow is one billed request.
type UsageRow struct {
	Session string
	Time    time.Time
	event.Origin
	event.Usage
}

const usageColumns = `time, role, delegation, conversation, provider, model, purpose, tier,
	input, cache_read, write_short, write_long, output, reasoning, cost_usd, seconds, regional, estimated, subscription`

// Usage returns billed requests, session by session and in order within each.
func (s *Store) Usage(f UsageFilter) ([]UsageRow, error) {
	var since int64
	if f.Since.After(time.Unix(0, 0)) {
		since = f.Since.UnixMicro()
	}
	return collect(s, func(rows *sql.Rows, r *UsageRow) error { return r.scan(rows, &r.Session) },
		`SELECT id, `+usageColumns+` FROM sessions CROSS JOIN usage ON session = n
		WHERE ?1 IN ('', id) AND ?2 IN ('', repo) AND time / 1000 >= ?3 ORDER BY n, seq`, f.Session, f.Repo, since)
}

// fields returns the row's fields for the usageColumns that follow the time.
func (r *UsageRow) fields() []any {
	return []any{
		(*string)(&r.Role), &r.Delegation, &r.Conversation, &r.Provider, &r.Model, (*string)(&r.Purpose), (*string)(&r.Tier),
		&r.Input, &r.CacheRead, &r.WriteShort, &r.WriteLong, &r.Output, &r.Reasoning,
		&r.CostUSD, &r.Seconds, &r.Regional, &r.Estimated, &r.Subscription,
	}
}

// scan reads one column into first, and usageColumns into the row.
func (r *UsageRow) scan(rows *sql.Rows, first any) error {
	var nanos int64
	err := rows.Scan(append([]any{first, &nanos}, r.fields()...)...)
	r.Time = time.Unix(0, nanos)
	return err
}

func (s *Session) insertUsage(tx *sql.Tx, e event.Event, u event.Usage) error {
	row := UsageRow{Origin: e.Origin, Usage: u}
	values := append([]any{s.n, s.seq, e.Time.UnixNano()}, row.fields()...)
	_, err := tx.Exec(`INSERT INTO usage (session, seq, `+usageColumns+`) VALUES (?`+strings.Repeat(", ?", len(values)-1)+`)`, values...)
	return err
}
