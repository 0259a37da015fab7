package session

import (
	"cmp"
	"errors"
	"maps"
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

var errNothingLanded = errors.New("there is no landed change in this repository")

var errNoSession = errors.New("this repository has no session yet; `bungyo sessions --all` lists those of others")

// GitFoundNoRepository reports whether an error is git's failure to find a repository.
func GitFoundNoRepository(err error) bool { return errors.Is(err, workspace.ErrNoRepo) }

// An Archive answers questions about stored sessions without opening any of them.
type Archive struct {
	*store.Store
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
	return &Archive{Store: st, root: root, config: cfg}, nil
}

// Prices returns the prices by which the sessions' requests can be compared.
func (a *Archive) Prices() *ledger.Prices { return Prices(a.config) }

// listCurrent lists the sessions of the current repository.
func (a *Archive) listCurrent(limit int) ([]Info, error) {
	if a.root == "" {
		return nil, ErrNoRepository
	}
	return a.List(a.root, limit)
}

// Find returns the session whose id has this prefix or, for "", the repository's latest.
func (a *Archive) Find(prefix string) (Info, error) {
	if prefix != "" {
		return a.Store.Find(prefix)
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
	info, err := a.Store.Find(first)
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

// A UsageQuery selects usage.
type UsageQuery = store.UsageFilter

// Usage returns the usage that a query selects, and at least the sessions that it belongs to.
func (a *Archive) Usage(q UsageQuery) ([]store.UsageRow, []Info, error) {
	// Usage is read first, so that a session that starts meanwhile cannot have usage and no Info.
	usage, err := a.Store.Usage(q)
	if err != nil {
		return nil, nil, err
	}
	sessions, err := a.List(q.Repo, 0)
	return usage, sessions, err
}

// LastLanding returns the session that last landed a change in the user's files, of those that have not been undone.
func (a *Archive) LastLanding() (string, error) {
	return a.latest(errNothingLanded, func(h history) (time.Time, error) {
		if onBranch, err := h.Checkpoints(branchKey); err != nil || len(onBranch) > 0 {
			return time.Time{}, err
		}
		return h.lastLandingOr(time.Time{})
	})
}

// LastUndoable is like LastLanding, but work on a branch and commands that changed the user's files count too.
// If a delegation is named, it returns the latest session.
func (a *Archive) LastUndoable(named string) (string, error) {
	if named != "" {
		latest, err := a.Find("")
		return latest.ID, err
	}
	return a.latest(errNothingLanded, func(h history) (time.Time, error) {
		other, err := delegation.LastRunOrRedo(h)
		last, readErr := h.lastLandingOr(other)
		return last, cmp.Or(err, readErr)
	})
}

// LastRedoable returns the session that last undid a change in this repository, of those that have not been redone.
func (a *Archive) LastRedoable() (string, error) {
	return a.latest(delegation.ErrNothingToRedo, func(h history) (time.Time, error) {
		_, undone, err := delegation.LastRedoable(h)
		if errors.Is(err, delegation.ErrNothingToRedo) {
			return time.Time{}, nil
		}
		return cmp.Or(undone, time.Unix(0, 0)), err // older records lack the time
	})
}

// latest returns the repository's session in which something happened last. If it happened in none, that is the error.
func (a *Archive) latest(none error, happened func(history) (time.Time, error)) (id string, err error) {
	sessions, err := a.listCurrent(0)
	var last time.Time
	for _, s := range sessions {
		if s.Updated.Before(last) {
			break
		}
		at, err := happened(history{a.Store, s.ID})
		if err != nil {
			return "", err
		}
		if at.After(last) {
			id, last = s.ID, at
		}
	}
	if id == "" {
		return "", cmp.Or(err, none)
	}
	return id, nil
}

// lastLandingOr returns the time of the latest landing that has not been undone, or the other time if that is later.
func (h history) lastLandingOr(other time.Time) (time.Time, error) {
	events, err := h.Events(event.Landed{}.Type(), event.Undone{}.Type())
	landings := map[string]time.Time{}
	for _, e := range events {
		if landed, ok := e.Body.(event.Landed); ok && landed.Patch == "" {
			landings[e.Delegation] = e.Time
		} else {
			delete(landings, e.Delegation)
		}
	}
	landings[""] = other
	return slices.MaxFunc(slices.Collect(maps.Values(landings)), time.Time.Compare), err
}
