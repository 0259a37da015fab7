package store

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
)

// OthersCheckpoints returns the data of every checkpoint of the other sessions in this one's repository.
func (s *Session) OthersCheckpoints() ([]string, error) {
	return collect(s.store, func(rows *sql.Rows, data *string) error { return rows.Scan(data) },
		`SELECT data FROM sessions JOIN checkpoints ON session = n WHERE n != ?1 AND repo = (SELECT repo FROM sessions WHERE n = ?1)`, s.n)
}

// Delete removes the session's record, and leaves none of its bytes in the store's files. The session must still be closed.
func (s *Session) Delete() error {
	if err := s.deleteRows(); err != nil {
		return s.store.explain(err)
	}
	_ = os.Remove(filepath.Join(s.store.lockDir(), s.id)) // it is empty
	// Deleted and replaced rows stay in free pages until the file is rebuilt, and in the log until that is emptied.
	if _, err := s.store.db.Exec("VACUUM"); err != nil {
		return s.store.explain(err)
	}
	var busy bool
	if err := s.store.db.QueryRow("PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, new(int), new(int)); err != nil || !busy {
		return s.store.explain(err)
	}
	return s.store.explain(errors.New("the session is deleted, but its text stays in this file until every other program has closed it"))
}

func (s *Session) deleteRows() error {
	tx, err := s.store.db.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // a no-op after Commit, and the first error is the cause
	for _, rows := range []string{"events WHERE session", "usage WHERE session", "checkpoints WHERE session", "sessions WHERE n"} {
		if _, err := tx.Exec("DELETE FROM "+rows+" = ?", s.n); err != nil {
			return err
		}
	}
	return tx.Commit()
}
