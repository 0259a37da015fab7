package workspace

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// Every lock is a flock, which ends with its process: a kill leaves none behind.
const (
	shared    = syscall.LOCK_SH
	exclusive = syscall.LOCK_EX

	checkoutLock = "checkout.flock"
)

var errLocked = errors.New("in use")

// tryLock locks the named file, which it creates with its directories, or returns errLocked.
func tryLock(name string, how int) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	unlock = func() {
		// Closing is not enough while a child that is being started shares the descriptor.
		_ = syscall.Flock(int(f.Fd()), syscall.LOCK_UN)
		f.Close()
	}
	if err := syscall.Flock(int(f.Fd()), how|syscall.LOCK_NB); err != nil {
		f.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, errLocked
		}
		return nil, fmt.Errorf("lock %s: %w", name, err)
	}
	// The last holder may have swept the file away.
	held, _ := f.Stat()
	if now, _ := os.Stat(name); !os.SameFile(held, now) {
		unlock()
		return nil, errLocked
	}
	return unlock, nil
}

func waitLock(ctx context.Context, name string, how int) (unlock func(), err error) {
	for delay := time.Millisecond; ctx.Err() == nil; delay = min(2*delay, 20*time.Millisecond) {
		if unlock, err = tryLock(name, how); !errors.Is(err, errLocked) {
			return unlock, err
		}
		time.Sleep(delay)
	}
	return nil, ctx.Err()
}
