package store

import (
	"database/sql"
	"time"

	"bungyo/internal/base/text"
	"bungyo/internal/event"
)

// A Request is one thing that the user asked for. It begins with a run that has their words, unless those answer a
// question or amend a plan, and lasts until the next begins.
type Request struct {
	Began time.Time
	Title string
}

// Requests returns the requests of one session or repository ("" for all), in order, by the session's id.
func (s *Store) Requests(session, repo string) (map[string][]Request, error) {
	type mark struct {
		session, kind, text string
		nanos               int64
		waits               bool // a result that waits for the user
	}
	marks, err := collect(s, func(rows *sql.Rows, m *mark) error {
		return rows.Scan(&m.session, &m.nanos, &m.kind, &m.text, &m.waits)
	},
		`SELECT id, time, type, iif(type = 'request', substr(body ->> 'text', 1, 1000), ''),
		type = 'result' AND (body ->> 'status' IS ?3 OR body ->> 'planned' IS 1)
		FROM sessions CROSS JOIN events ON session = n
		WHERE ?1 IN ('', id) AND ?2 IN ('', repo) AND type IN ('start', 'request', 'result') ORDER BY n, seq`, session, repo, event.Asked)
	all := map[string][]Request{}
	var start, previous mark
	for _, m := range marks {
		switch m.kind {
		case event.Start{}.Type():
			start = m
			start.waits = previous.waits && previous.session == m.session
		case event.Request{}.Type():
			if start.session == m.session && !start.waits {
				all[m.session] = append(all[m.session], Request{time.Unix(0, start.nanos), text.Line(m.text, titleLength)})
			}
			start = mark{} // more words in the same run only steer it
		}
		previous = m
	}
	return all, err
}

// CostSince returns what a session has spent from a time on, or nil if some of that has no price.
func (s *Store) CostSince(session string, since time.Time) (usd *float64, err error) {
	err = s.db.QueryRow(`SELECT iif(count(*) = count(cost_usd), total(cost_usd), NULL) FROM usage
		WHERE session = (SELECT n FROM sessions WHERE id = ?) AND time >= ?`, session, since.UnixNano()).Scan(&usd)
	return usd, s.explain(err)
}
