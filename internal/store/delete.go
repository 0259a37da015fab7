package store

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
)

// OthersCheckpoints returns the data of every checkpoint of the other sessions in this one's repository.
func (s *Session) OthersCheckpoints() ([]string, error) {
	return collect(s.store, scanText,
		`SELECT data FROM sessions JOIN checkpoints ON session = n WHERE n != ?1 AND repo = (SELECT repo FROM sessions WHERE n = ?1)`, s.n)
}

// Delete removes the session's record, and leaves none of its bytes in the store's files. The session must still be closed.
func (s *Session) Delete() error {
	if err := s.store.transact(func(tx *sql.Tx) error {
		_, err := tx.Exec(`DELETE FROM events WHERE session = ?1; DELETE FROM usage WHERE session = ?1;
			DELETE FROM checkpoints WHERE session = ?1; DELETE FROM sessions WHERE n = ?1`, s.n)
		return err
	}); err != nil {
		return err
	}
	for _, lock := range []string{s.id, landingLock + s.id} {
		_ = os.Remove(filepath.Join(s.store.lockDir(), lock)) // it is empty, if it is there
	}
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
