package store

import (
	"cmp"
	"database/sql"
	"fmt"
	"strings"
	"time"

	"bungyo/internal/base/text"
	"bungyo/internal/event"
)

// Running is the status of a session that a live process is in the middle of.
const Running event.Status = "running"

// Info describes a session.
type Info struct {
	ID      string    `json:"id"`
	Repo    string    `json:"repo"`
	Title   string    `json:"title"`
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
	// Status is that of the last result, or [Running], or interrupted if the process died.
	Status event.Status `json:"status"`
	// CostUSD is nil if a model with no price was used.
	CostUSD *float64 `json:"cost_usd"`
	// Served is set if [Served] is true of any of the session's runs.
	Served bool `json:"hosted,omitempty"`
}

// Served reports whether another agent leads the run over MCP, so that the
// record lacks the orchestrator's usage. An implementer with no scout has no
// orchestrator either, but that is one model working alone.
func Served(start event.Start) bool {
	alone := start.Models[event.Implementer] != "" && start.Models[event.Scout] == ""
	return start.Models[event.Orchestrator] == "" && !alone
}

// List returns the sessions of a repository ("" for all), the most recently
// active first. A limit of 0 is none. It leaves out a session that has no title
// and no request, as when its process died at once: there is nothing to go on with.
func (s *Store) List(repo string, limit int) ([]Info, error) {
	return s.infos(
		`?1 IN ('', repo) AND (title != '' OR hosted OR EXISTS (SELECT 1 FROM events WHERE session = n AND type = 'request'))`,
		repo,
		cmp.Or(limit, -1),
	)
}

// Find returns the one session whose id begins with the text.
func (s *Store) Find(idOrPrefix string) (Info, error) {
	prefix := strings.ToLower(strings.TrimSpace(idOrPrefix))
	found, err := s.infos(`?1 != '' AND id >= ?1 AND id < ?1 || '~'`, prefix, 2)
	switch {
	case err != nil:
		return Info{}, err
	case len(found) == 0:
		return Info{}, fmt.Errorf("%w: %q; `bungyo sessions` lists them", ErrNotFound, text.Line(idOrPrefix, 40))
	case len(found) > 1:
		return Info{}, fmt.Errorf("%q begins both %s and %s; give more of the id", prefix, found[0].ID, found[1].ID)
	}
	return found[0], nil
}

func (s *Store) infos(where, arg string, limit int) ([]Info, error) {
	return collect(s, s.scanInfo, `SELECT id, repo, title, created, updated, status, hosted,
		(SELECT iif(count(*) = count(cost_usd), total(cost_usd), NULL) FROM usage WHERE session = n)
		FROM (SELECT * FROM sessions WHERE `+where+` ORDER BY updated DESC, n DESC LIMIT ?2) ORDER BY updated DESC, n DESC`, arg, limit)
}

func (s *Store) scanInfo(rows *sql.Rows, info *Info) error {
	var created, updated int64
	err := rows.Scan(&info.ID, &info.Repo, &info.Title, &created, &updated, &info.Status, &info.Served, &info.CostUSD)
	info.Created = time.Unix(0, created)
	info.Updated = time.Unix(0, updated)
	if info.Status == Running && !s.claimed(info.ID) {
		info.Status = event.Interrupted
	}
	return err
}
