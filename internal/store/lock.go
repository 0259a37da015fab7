package store

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"time"

	"bungyo/internal/base/flock"
)

// landingLock begins the name of a place's lock. That of a session is its id.
const landingLock = "landing-"

func (s *Store) lockDir() string { return filepath.Join(filepath.Dir(s.path), "session-locks") }

// claim locks a session for writing.
func (s *Store) claim(id string) (*flock.Lock, error) {
	for {
		l, err := flock.Try(filepath.Join(s.lockDir(), id), flock.Exclusive)
		if !errors.Is(err, flock.ErrHeld) {
			return l, err
		}
		if s.claimed(id) {
			return nil, ErrBusy
		}
		time.Sleep(time.Millisecond) // another process held it briefly, to see whether it is in use
	}
}

// claimed reports whether a live process has the session open for writing.
func (s *Store) claimed(id string) bool { return flock.Held(filepath.Join(s.lockDir(), id)) }

// LockLanding waits until no other process is landing work in a place: the id of a checkout, or of a session that has a branch.
func (s *Store) LockLanding(ctx context.Context, place string) (unlock func(), err error) {
	l, err := flock.Wait(ctx, filepath.Join(s.lockDir(), landingLock+place), flock.Exclusive)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), s.explain(err))
	}
	return l.Release, nil
}
