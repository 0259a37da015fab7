package store

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// A lock is an flock, which the kernel releases if the process dies.
type lock struct{ file *os.File }

func flock(path string, flags, how int) (lock, error) {
	file, err := os.OpenFile(path, flags, 0o600)
	if err != nil {
		return lock{}, err
	}
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		err = syscall.Flock(int(file.Fd()), how)
	}
	if err != nil {
		file.Close()
		return lock{}, &os.PathError{Op: "lock", Path: path, Err: err}
	}
	return lock{file}, nil
}

// release unlocks before it closes, because a child between fork and exec shares the descriptor.
func (l lock) release() {
	_ = syscall.Flock(int(l.file.Fd()), syscall.LOCK_UN) // closing releases it too
	l.file.Close()
}

func (s *Store) lockDir() string { return filepath.Join(filepath.Dir(s.path), "session-locks") }

// claim locks a session for writing.
func (s *Store) claim(id string) (lock, error) {
	for {
		l, err := flock(filepath.Join(s.lockDir(), id), os.O_CREATE|os.O_RDWR, syscall.LOCK_EX|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return l, err
		}
		if s.claimed(id) {
			return lock{}, ErrBusy
		}
		time.Sleep(time.Millisecond) // someone was only looking
	}
}

// Lock waits until it alone, of all who use the store, holds a name.
func (s *Store) Lock(ctx context.Context, name string) (unlock func(), err error) {
	for delay := time.Millisecond; ctx.Err() == nil; delay = min(2*delay, 20*time.Millisecond) {
		l, err := flock(filepath.Join(s.lockDir(), name), os.O_CREATE|os.O_RDWR, syscall.LOCK_EX|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return l.release, s.explain(err)
		}
		time.Sleep(delay)
	}
	return nil, ctx.Err()
}

// claimed reports whether a live process has the session open for writing.
func (s *Store) claimed(id string) bool {
	l, err := flock(filepath.Join(s.lockDir(), id), os.O_RDONLY, syscall.LOCK_SH|syscall.LOCK_NB)
	if err == nil {
		l.release()
	}
	return errors.Is(err, syscall.EWOULDBLOCK)
}
