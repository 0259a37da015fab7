package session

import (
	"cmp"
	"errors"
	"strings"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/config"
	"bungyo/internal/event"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/store"
)

// Info describes a stored session.
type Info = store.Info

// ErrNotFound is returned when no session has an id.
var ErrNotFound = store.ErrNotFound

// ErrNoRepository is returned when a query is about the current repository, and there is none.
var ErrNoRepository = errors.New("this is not a git repository; run bungyo inside one, or run `git init` here")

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
func (a *Archive) Prices() *ledger.Prices { return ledger.NewPrices(a.config) }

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
