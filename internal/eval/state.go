package eval

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"bungyo/internal/base/disk"
)

const stateFormat = 1

// A state is a directory of small records, each replaced whole, that one process at a time may use.
type state string

// The kinds of record.
const (
	validations = "proofs"
	runs        = "runs"
)

type stored[T any] struct {
	Format int `json:"format"`
	Record T   `json:"record"`
}

func (s state) forget() error {
	return errors.Join(os.RemoveAll(filepath.Join(string(s), validations)), os.RemoveAll(filepath.Join(string(s), runs)))
}

func (s state) path(kind, key string) string { return filepath.Join(string(s), kind, key+".json") }

func load[T any](s state, kind, key string) (record T, found bool, err error) {
	data, err := os.ReadFile(s.path(kind, key))
	if errors.Is(err, fs.ErrNotExist) {
		return record, false, nil
	}
	var file stored[T]
	err = cmp.Or(err, json.Unmarshal(data, &file))
	if file.Format > stateFormat {
		err = errors.New("a later bungyo wrote it")
	}
	if err != nil {
		return record, false, fmt.Errorf(
			"cannot read %s: %w; upgrade bungyo, delete that file, or start anew with --fresh",
			s.path(kind, key),
			err,
		)
	}
	return file.Record, true, nil
}

func save[T any](s state, kind, key string, record T) error {
	data, err := json.Marshal(stored[T]{stateFormat, record})
	if err != nil {
		return err
	}
	return disk.ReplaceSynced(s.path(kind, key), data)
}
