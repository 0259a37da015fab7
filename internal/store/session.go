package store

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"bungyo/internal/base/flock"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
)

const titleLength = 100

// A Session appends to one session's record, and holds its lock. It is safe for concurrent use.
type Session struct {
	store *Store
	id    string
	n     int64

	mu   sync.Mutex
	lock *flock.Lock // nil once it is closed
	seq  int64       // the last one used
}

// NewID returns an id for a session.
func NewID() string { return IDFor(rand.Text()) }

// IDFor returns an id for a session that is always the same for one key.
func IDFor(key string) string {
	sum := sha256.Sum256([]byte(key))
	sum[0] &= 0x7f // so that no prefix of the id reads as a delegation, such as d1
	return hex.EncodeToString(sum[:6])
}

// Create starts a session with an id from [NewID] or [IDFor]. An empty title is taken from its first request.
func (s *Store) Create(id, repo, title string) (*Session, error) {
	const insert = `INSERT INTO sessions (id, created, updated, status, repo, title) VALUES (?1, ?2, ?2, ?3, ?4, ?5)`
	return s.openSession(id, insert, repo, text.Line(title, titleLength))
}

// Resume opens a session, by its whole id, for more appends. It fails with [ErrBusy] while the session is open elsewhere.
func (s *Store) Resume(id string) (*Session, error) {
	// The lock is free, so if the status is still running, that process has died.
	return s.openSession(id, `UPDATE sessions SET updated = ?2, status = iif(status = ?3, ?4, status) WHERE id = ?1`, event.Interrupted)
}

// openSession locks a session, and writes its row. The statement's arguments are the id, the time, [Running] and then more.
func (s *Store) openSession(id, statement string, more ...any) (*Session, error) {
	l, err := s.claim(id)
	if errors.Is(err, ErrBusy) {
		return nil, fmt.Errorf("session %s is %w; wait for it or stop it", id, err)
	} else if err != nil {
		return nil, s.explain(err)
	}
	session := &Session{store: s, id: id, lock: l}
	err = s.execUnsynced(statement, append([]any{id, time.Now().UnixNano(), Running}, more...)...)
	if err == nil {
		err = s.db.QueryRow(`SELECT n, max(
			coalesce((SELECT max(seq) FROM events WHERE session = n), 0),
			coalesce((SELECT max(seq) FROM usage WHERE session = n), 0)) FROM sessions WHERE id = ?`, id).Scan(&session.n, &session.seq)
	}
	if err != nil {
		l.Release()
		return nil, s.explain(err)
	}
	return session, nil
}

// ID returns the session's id.
func (s *Session) ID() string { return s.id }

// Close lets others resume the session.
func (s *Session) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lock != nil {
		s.lock.Release()
		s.lock = nil
	}
}

// Append stores the events together or not at all. It skips transient ones, and
// a checkpoint replaces the last one with its key.
func (s *Session) Append(events ...event.Event) error {
	events = slices.DeleteFunc(slices.Clone(events), event.Event.Transient)
	if len(events) == 0 {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lock == nil {
		return fmt.Errorf("session %s is closed", s.id)
	}
	return s.store.transact(func(tx *sql.Tx) error { return s.write(tx, events) })
}

// write also keeps the session's own row current, so that listing reads no events.
func (s *Session) write(tx *sql.Tx, events []event.Event) error {
	var title string
	var status event.Status
	var served bool
	now := time.Now()
	for _, e := range events {
		e.Time = cmp.Or(e.Time, now)
		if err := s.insert(tx, e); err != nil {
			return err
		}
		switch body := e.Body.(type) {
		case event.Start:
			status = Running
			served = Served(body)
		case event.Request:
			title = cmp.Or(title, text.Line(body.Text, titleLength))
		case event.Said:
			title = cmp.Or(title, text.Line(body.Text, titleLength))
		case event.Result:
			status = body.Status
		}
	}
	_, err := tx.Exec(`UPDATE sessions SET updated = ?1, title = iif(title = '', ?2, title), status = iif(?3 = '', status, ?3),
		hosted = hosted OR ?4 WHERE n = ?5`, now.UnixNano(), title, status, served, s.n)
	return err
}

func (s *Session) insert(tx *sql.Tx, e event.Event) error {
	s.seq++
	var conversation string
	switch body := e.Body.(type) {
	case event.Checkpoint:
		_, err := tx.Exec(`INSERT OR REPLACE INTO checkpoints VALUES (?, ?, ?)`, s.n, body.Key, string(body.Data))
		return err
	case event.Usage:
		return s.insertUsage(tx, e, body)
	case event.Message:
		conversation = body.Conversation
	case event.Pack:
		conversation = body.Conversation
	}
	body, err := event.Marshal(e.Body)
	if err != nil {
		return err
	}
	_, err = tx.Exec(`INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
		s.n, s.seq, e.Time.UnixNano(), e.Body.Type(), e.Role, e.Delegation, conversation, string(body))
	return err
}
