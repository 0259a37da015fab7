package session

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/config"
	"bungyo/internal/delegation"
	"bungyo/internal/event"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/store"
)

// Info describes a stored session.
type Info = store.Info

// ErrNoRepository is returned when a query is about the current repository, and there is none.
var ErrNoRepository = errors.New("this is not a git repository; run bungyo inside one, or run `git init` here")

// ErrNotFound is returned when no session has an id.
var ErrNotFound = store.ErrNotFound

var errNoSession = errors.New("this repository has no session yet; `bungyo sessions --all` lists those of others")

// GitFoundNoRepository reports whether an error is git's failure to find a repository.
func GitFoundNoRepository(err error) bool { return errors.Is(err, workspace.ErrNoRepo) }

// An Archive answers questions about stored sessions without opening any of them.
type Archive struct {
	store  *store.Store
	root   string
	config *config.Config
}

// OpenArchive opens the store for reading. root is the top of the current
// repository, or "" if there is none.
func OpenArchive(cfg *config.Config, root string) (*Archive, error) {
	st, err := store.Open(cfg.StateDir)
	if err != nil {
		return nil, err
	}
	return &Archive{store: st, root: root, config: cfg}, nil
}

// Close releases the store.
func (a *Archive) Close() error { return a.store.Close() }

// Prices returns the prices by which the sessions' requests can be compared.
func (a *Archive) Prices() *ledger.Prices { return Prices(a.config) }

// List returns the sessions of a repository, or of all if repo is "", the most
// recently active first. A limit of 0 returns all.
func (a *Archive) List(repo string, limit int) ([]Info, error) { return a.store.List(repo, limit) }

// listCurrent lists the sessions of the current repository.
func (a *Archive) listCurrent(limit int) ([]Info, error) {
	if a.root == "" {
		return nil, ErrNoRepository
	}
	return a.store.List(a.root, limit)
}

// Find returns the session whose id has this prefix or, for "", the repository's latest.
func (a *Archive) Find(prefix string) (Info, error) {
	if prefix != "" {
		return a.store.Find(prefix)
	}
	latest, err := a.listCurrent(1)
	if len(latest) == 0 {
		return Info{}, cmp.Or(err, errNoSession)
	}
	return latest[0], nil
}

// LatestResumable returns the id of the repository's latest session that bungyo's own orchestrator led.
func (a *Archive) LatestResumable() (string, error) {
	const searched = 100
	sessions, err := a.listCurrent(searched)
	for _, s := range sessions {
		if !s.Served {
			return s.ID, nil
		}
	}
	return "", cmp.Or(err, errNoSession)
}

// CutID takes a session's id off the front of the user's words. If the first word
// is more likely the start of an answer, id is "" and rest is all the words.
func (a *Archive) CutID(words []string) (id string, rest []string, err error) {
	const shortestPrefix = 4 // anything shorter, such as "1" or "b", is an answer
	const digits = "0123456789"
	if len(words) == 0 {
		return "", nil, nil
	}
	first := words[0]
	if len(first) < shortestPrefix || strings.Trim(strings.ToLower(first), digits+"abcdef") != "" {
		return "", words, nil
	}
	info, err := a.store.Find(first)
	if !errors.Is(err, store.ErrNotFound) {
		return info.ID, words[1:], err
	}
	if strings.Trim(first, digits) == "" || !strings.ContainsAny(first, digits) {
		return "", words, nil // a number or a word, such as 8080 or "added"
	}
	latest, _ := a.Find("") // with no session, no question waits for an answer
	if len(words) == 1 && latest.Status == event.Asked {
		return "", words, nil // an answer, such as ed25519
	}
	return "", nil, err
}

// Record returns the events of one delegation of a session or, for "", of the whole session.
func (a *Archive) Record(id, delegation string) ([]event.Event, error) {
	return a.store.Record(id, delegation)
}

// Events returns the events of a session that pass a filter.
func (a *Archive) Events(id string, filter store.Filter) ([]event.Event, error) {
	return a.store.Events(id, filter)
}

// Delegations returns the ids of a session's delegations, oldest first.
func (a *Archive) Delegations(id string) ([]string, error) {
	briefs, err := a.store.Events(id, store.Filter{Types: []string{event.Brief{}.Type()}})
	var ids []string
	for _, e := range briefs {
		if e.Delegation != "" && !slices.Contains(ids, e.Delegation) {
			ids = append(ids, e.Delegation)
		}
	}
	return ids, err
}

// A UsageQuery selects usage. A field with its zero value selects all.
type UsageQuery struct {
	Repo, Session string
	Since         time.Time
}

// Usage returns the usage that a query selects, and at least the sessions that it belongs to.
func (a *Archive) Usage(q UsageQuery) ([]store.UsageRow, []Info, error) {
	// Usage is read first, so that a session that starts meanwhile cannot have usage and no Info.
	usage, err := a.store.Usage(store.UsageFilter{Repo: q.Repo, Session: q.Session, Since: q.Since})
	if err != nil {
		return nil, nil, err
	}
	sessions, err := a.store.List(q.Repo, 0)
	return usage, sessions, err
}

// Requests returns the requests of the sessions that a query selects, by the session's id.
func (a *Archive) Requests(q UsageQuery) (map[string][]store.Request, error) {
	return a.store.Requests(q.Session, q.Repo)
}

// LastLanding returns the session that last landed a change in the user's files, of those that have not been undone.
func (a *Archive) LastLanding() (string, error) {
	sessions, err := a.listCurrent(0)
	if err != nil {
		return "", err
	}
	sessions = slices.DeleteFunc(sessions, func(s Info) bool {
		onBranch, _ := a.store.Checkpoints(s.ID, branchKey) // lastSession reports a record that cannot be read
		return len(onBranch) > 0
	})
	return a.lastSession(sessions, func(string) (time.Time, error) { return time.Time{}, nil })
}

// LastUndoable is like LastLanding, but work on a branch and commands that changed the user's files count too.
// If a delegation is named, it returns the latest session.
func (a *Archive) LastUndoable(named string) (string, error) {
	sessions, err := a.listCurrent(0)
	if err != nil {
		return "", err
	}
	if named != "" && len(sessions) > 0 {
		return sessions[0].ID, nil
	}
	return a.lastSession(sessions, func(id string) (time.Time, error) { return delegation.LastRunOrRedo(history{a.store, id}) })
}

// LastRedoable returns the session that last undid a change in this repository, of those that have not been redone.
func (a *Archive) LastRedoable() (id string, err error) {
	sessions, err := a.listCurrent(0)
	var last time.Time
	for _, s := range sessions {
		if s.Updated.Before(last) {
			break
		}
		_, undone, err := delegation.LastRedoable(history{a.store, s.ID})
		switch {
		case errors.Is(err, delegation.ErrNothingToRedo):
		case err != nil:
			return "", err
		case id == "" || undone.After(last):
			id, last = s.ID, undone
		}
	}
	if id == "" {
		return "", cmp.Or(err, delegation.ErrNothingToRedo)
	}
	return id, nil
}

// lastSession returns the session with the latest landing, or the latest other change.
func (a *Archive) lastSession(sessions []Info, otherChange func(id string) (time.Time, error)) (string, error) {
	var id string
	var last time.Time
	for _, s := range sessions {
		if s.Updated.Before(last) {
			break
		}
		events, err := a.store.Events(s.ID, store.Filter{Types: []string{event.Landed{}.Type(), event.Undone{}.Type()}})
		if err != nil {
			return "", err
		}
		changes := undoableLandings(events)
		if changes[""], err = otherChange(s.ID); err != nil {
			return "", err
		}
		for _, landed := range changes {
			if landed.After(last) {
				id = s.ID
				last = landed
			}
		}
	}
	if id == "" {
		return "", errors.New("there is no landed change in this repository")
	}
	return id, nil
}

// undoableLandings returns when each delegation landed in the user's tree, unless it has been undone.
func undoableLandings(events []event.Event) map[string]time.Time {
	landings := map[string]time.Time{}
	for _, e := range events {
		if landed, ok := e.Body.(event.Landed); ok && landed.Patch == "" {
			landings[e.Delegation] = e.Time
		} else {
			delete(landings, e.Delegation)
		}
	}
	return landings
}
