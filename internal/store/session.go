package store

import (
	"cmp"
	"crypto/rand"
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

	mu     sync.Mutex
	lock   *flock.Lock
	seq    int64 // the last one used
	closed bool
}

// NewID returns an id for a session.
func NewID() string {
	random := make([]byte, 6)
	rand.Read(random)
	random[0] &= 0x7f // so that no prefix of the id reads as a delegation, such as d1
	return hex.EncodeToString(random)
}

// Create starts a session with an id from [NewID]. An empty title is taken from its first request.
func (s *Store) Create(id, repo, title string) (*Session, error) {
	l, err := s.claim(id)
	if err != nil {
		return nil, s.explain(err)
	}
	session := &Session{store: s, id: id, lock: l}
	result, err := s.execUnsynced(`INSERT INTO sessions (id, repo, title, created, updated, status) VALUES (?1, ?2, ?3, ?4, ?4, ?5)`,
		id, repo, text.Line(title, titleLength), time.Now().UnixNano(), Running)
	if err == nil {
		session.n, err = result.LastInsertId()
	}
	if err != nil {
		l.Release()
		return nil, s.explain(err)
	}
	return session, nil
}

// Resume opens a session, by its id or a prefix, for more appends. It fails with
// [ErrBusy] while the session is open elsewhere.
func (s *Store) Resume(id string) (*Session, error) {
	info, err := s.Find(id)
	if err != nil {
		return nil, err
	}
	l, err := s.claim(info.ID)
	if errors.Is(err, ErrBusy) {
		return nil, fmt.Errorf("session %s is %w; wait for it or stop it", info.ID, err)
	} else if err != nil {
		return nil, s.explain(err)
	}
	session := &Session{store: s, id: info.ID, lock: l}
	// The lock was free, so if the status is still running, that process has died.
	_, err = s.execUnsynced(`UPDATE sessions SET updated = ?, status = iif(status = ?, ?, status) WHERE id = ?`,
		time.Now().UnixNano(), Running, event.Interrupted, info.ID)
	if err == nil {
		err = s.db.QueryRow(`SELECT n, max(
			coalesce((SELECT max(seq) FROM events WHERE session = n), 0),
			coalesce((SELECT max(seq) FROM usage WHERE session = n), 0)) FROM sessions WHERE id = ?`, info.ID).Scan(&session.n, &session.seq)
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
	if !s.closed {
		s.closed = true
		s.lock.Release()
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
	if s.closed {
		return fmt.Errorf("session %s is closed", s.id)
	}
	return s.store.explain(s.commit(events))
}

func (s *Session) commit(events []event.Event) error {
	tx, err := s.store.db.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // a no-op after Commit, and the first error is the cause
	now := time.Now()
	for _, e := range events {
		e.Time = cmp.Or(e.Time, now)
		if err := s.insert(tx, e); err != nil {
			return err
		}
		if err := s.summarise(tx, e.Body); err != nil {
			return err
		}
	}
	if _, err := tx.Exec(`UPDATE sessions SET updated = ? WHERE n = ?`, now.UnixNano(), s.n); err != nil {
		return err
	}
	return tx.Commit()
}

func (s *Session) insert(tx *sql.Tx, e event.Event) error {
	s.seq++
	var conversation string
	switch body := e.Body.(type) {
	case event.Checkpoint:
		_, err := tx.Exec(
			`INSERT INTO checkpoints VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET data = excluded.data`,
			s.n,
			body.Key,
			string(body.Data),
		)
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

// summarise keeps the session's own row current, so that listing reads no events.
func (s *Session) summarise(tx *sql.Tx, body event.Body) (err error) {
	const setTitle = `UPDATE sessions SET title = ? WHERE n = ? AND title = ''`
	switch body := body.(type) {
	case event.Start:
		_, err = tx.Exec(`UPDATE sessions SET status = ?, hosted = hosted OR ? WHERE n = ?`, Running, Served(body), s.n)
	case event.Request:
		_, err = tx.Exec(setTitle, text.Line(body.Text, titleLength), s.n)
	case event.Said:
		_, err = tx.Exec(setTitle, text.Line(body.Text, titleLength), s.n)
	case event.Result:
		_, err = tx.Exec(`UPDATE sessions SET status = ? WHERE n = ?`, body.Status, s.n)
	}
	return err
}
