// Package store keeps the events of every session in one SQLite file that only
// its owner can read.
//
// What [Session.Append] has returned from survives the death of the process. A
// power cut may lose the last few appends, but not the file. Any number of
// processes may use a store, and one at a time may write to a session. Keeping
// secrets out of events is the job of those who emit them.
package store

import (
	"context"
	"database/sql"
	_ "embed" // for the schema
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"bungyo/internal/base/disk"
	"bungyo/internal/base/flock"
)

// format is the version of the schema and of the JSON of events and checkpoints. To
// change any of them, raise it and migrate older files in [Store.prepare].
//
// Formats 2 and 3 have the schema of format 1. Each adds event types and reshapes checkpoints,
// which an older bungyo would misread. Their owners read them in every shape.
const format = 3

//go:embed schema.sql
var schema string

// Errors that callers test for.
var (
	ErrBusy     = errors.New("in use by another bungyo process")
	ErrNotFound = errors.New("no such session")
)

// A Store is the record of all sessions. It is safe for concurrent use.
type Store struct {
	db   *sql.DB
	path string
}

// Open opens the store in a directory, creating both if need be.
func Open(stateDir string) (*Store, error) {
	path, err := filepath.Abs(filepath.Join(stateDir, "bungyo.db"))
	if err != nil {
		return nil, err
	}
	name := url.URL{Scheme: "file", Path: path, RawQuery: "_busy_timeout=30000&_synchronous=NORMAL&_txlock=immediate"}
	db, err := sql.Open("sqlite", name.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	s := &Store{db, path}
	if err := s.prepare(); err != nil {
		db.Close()
		return nil, s.explain(err)
	}
	return s, nil
}

// Close closes the store. Close its sessions first.
func (s *Store) Close() error { return s.explain(s.db.Close()) }

// prepare brings the file to the current format.
func (s *Store) prepare() error {
	dir := filepath.Dir(s.path)
	if err := os.MkdirAll(s.lockDir(), 0o700); err != nil {
		return err
	}
	if err := os.Chmod(dir, 0o700); err != nil {
		return err
	}
	// SQLite fails instead of waiting when two processes turn on WAL at once.
	first, err := flock.Dir(dir)
	if err != nil {
		return err
	}
	defer first.Release()

	// SQLite gives -wal and -shm the mode of this file. Once the file exists it must not
	// be opened here: closing any descriptor drops the process's locks on it.
	if file, err := os.OpenFile(s.path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		file.Close()
	} else if !errors.Is(err, fs.ErrExist) {
		return err
	}
	var version int
	if err := s.db.QueryRow("PRAGMA user_version").Scan(&version); err != nil {
		return err
	}
	switch {
	case version > format:
		return fmt.Errorf("a newer bungyo wrote it in format %d, and this one reads up to %d; upgrade bungyo", version, format)
	case version == 0:
		err = s.execUnsynced(fmt.Sprintf("PRAGMA journal_mode = WAL; BEGIN; %s PRAGMA user_version = %d; COMMIT", schema, format))
	case version < format:
		_, err = s.db.Exec(fmt.Sprintf("PRAGMA user_version = %d", format))
	}
	return err
}

// execUnsynced runs a small write without SQLite's fsync of the header of a new log,
// which is too slow for start-up. That fsync protects against
// stale frames in a log being reused, so it is left out only if the log is empty.
func (s *Store) execUnsynced(query string, args ...any) error {
	ctx := context.Background()
	conn, err := s.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	if log, err := os.Stat(s.path + "-wal"); err != nil || log.Size() == 0 {
		query = "PRAGMA synchronous = OFF; " + query
	}
	_, err = conn.ExecContext(ctx, query, args...)
	_, restoreErr := conn.ExecContext(ctx, "PRAGMA synchronous = NORMAL")
	return errors.Join(err, restoreErr)
}

// transact makes all of a function's writes, or none.
func (s *Store) transact(write func(*sql.Tx) error) error {
	tx, err := s.db.Begin()
	if err != nil {
		return s.explain(err)
	}
	defer tx.Rollback() //nolint:errcheck // a no-op after Commit, and the first error is the cause
	if err := write(tx); err != nil {
		return s.explain(err)
	}
	return s.explain(tx.Commit())
}

// explain names the file in an error, and the remedy where there is one.
func (s *Store) explain(err error) error {
	if err == nil {
		return nil
	}
	var code int
	if sqlErr, ok := errors.AsType[*sqlite.Error](err); ok {
		code = sqlErr.Code() & 0xff // without the extended part
	}
	switch {
	case code == sqlite3.SQLITE_FULL, disk.IsFull(err), code == sqlite3.SQLITE_IOERR && disk.CheckSpace(s.path) != nil:
		return disk.Full("cannot write " + s.path)
	case code == sqlite3.SQLITE_IOERR:
		return fmt.Errorf("cannot use %s: %w; check that the disk is not full or over its quota", s.path, err)
	case code == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB:
		return fmt.Errorf("%s is damaged: %w; move it away to start an empty record", s.path, err)
	case code == sqlite3.SQLITE_READONLY || code == sqlite3.SQLITE_CANTOPEN || errors.Is(err, fs.ErrPermission) ||
		errors.Is(err, syscall.EROFS) || errors.Is(err, syscall.ENOTDIR):
		return fmt.Errorf("cannot write %s: %w; make it writable, or set XDG_STATE_HOME to a directory that is", s.path, err)
	}
	return fmt.Errorf("%s: %w", s.path, err)
}

// collect runs a query and scans each of its rows.
func collect[T any](s *Store, scan func(*sql.Rows, *T) error, query string, args ...any) ([]T, error) {
	rows, err := s.db.Query(query, args...)
	if err != nil {
		return nil, s.explain(err)
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		if len(all) == cap(all) {
			all = slices.Grow(all, len(all)) // append's smaller steps would copy a long history five times
		}
		all = append(all, *new(T))
		if err := scan(rows, &all[len(all)-1]); err != nil {
			return nil, s.explain(err)
		}
	}
	return all, s.explain(rows.Err())
}
