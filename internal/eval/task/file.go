package task

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"bungyo/internal/eval/history"
)

const (
	format  = 1
	maxFile = 16 << 20
)

type document struct {
	Format int     `toml:"format"`
	Test   string  `toml:"test,omitempty"`
	Tasks  []entry `toml:"task"`
}

type entry struct {
	ID      string            `toml:"id,omitempty"`
	Commit  string            `toml:"commit,omitempty"`
	Base    string            `toml:"base,omitempty"`
	Test    string            `toml:"test,omitempty"`
	Request string            `toml:"request,multiline,omitempty"`
	Files   map[string]string `toml:"files,omitempty"`
}

// Marshal writes tasks that [Mine] made with one test command as a file for [Load].
func Marshal(tasks []Task) ([]byte, error) {
	doc := document{Format: format}
	for _, t := range tasks {
		doc.Test = t.Test
		doc.Tasks = append(doc.Tasks, entry{ID: t.ID, Commit: t.Commit.ID, Request: t.Request})
	}
	return toml.Marshal(doc)
}

// Load reads a file of tasks. A task's own test command comes first, then given, then the file's, then usual.
func Load(ctx context.Context, repo history.Repo, name, given, usual string) ([]Task, error) {
	doc, err := read(name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	var tasks []Task
	for i, e := range doc.Tasks {
		e.Test = cmp.Or(strings.TrimSpace(e.Test), given, strings.TrimSpace(doc.Test), usual)
		t, err := e.resolve(ctx, repo)
		t.ID = cmp.Or(t.ID, "task-"+strconv.Itoa(i+1))
		if err == nil && slices.ContainsFunc(tasks, func(other Task) bool { return other.ID == t.ID }) {
			err = fmt.Errorf("an earlier task is also called %q; drop one, or give it another id", t.ID)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: task %d: %w", name, i+1, err)
		}
		tasks = append(tasks, t)
	}
	return tasks, nil
}

func read(name string) (doc document, err error) {
	file, err := os.Open(name)
	if err != nil {
		return doc, errors.Unwrap(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFile+1))
	if err != nil {
		return doc, err
	}
	if len(data) > maxFile {
		return doc, fmt.Errorf("it is over %d MB; name commits instead of quoting their tests", maxFile>>20)
	}
	err = toml.NewDecoder(bytes.NewReader(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")))).DisallowUnknownFields().Decode(&doc)
	switch mistake, located := errors.AsType[*toml.DecodeError](err); {
	case doc.Format > format:
		return doc, fmt.Errorf("it has format %d, and this bungyo reads %d; upgrade bungyo", doc.Format, format)
	case located:
		return doc, fmt.Errorf("a [[task]] takes id, commit, base, test, request and files, each in quotes:\n%s", mistake.String())
	case err == nil && len(doc.Tasks) == 0:
		return doc, errors.New("it has no task; start each with a [[task]] line")
	}
	return doc, err
}

func (e entry) resolve(ctx context.Context, repo history.Repo) (t Task, err error) {
	switch commit := strings.TrimSpace(e.Commit); {
	case commit != "" && e.Base != "":
		return t, errors.New("it has both commit and base; a task with a commit starts from that commit's parent")
	case commit == "":
		t.Base, err = repo.Resolve(ctx, cmp.Or(strings.TrimSpace(e.Base), "HEAD"))
	default:
		if commit, err = repo.Resolve(ctx, commit); err != nil {
			return t, err
		}
		t.Commit, err = repo.Commit(ctx, commit)
		t = fromCommit(t.Commit, "")
	}
	if err != nil {
		return t, err
	}
	t.ID = cmp.Or(strings.TrimSpace(e.ID), t.ID)
	t.Request = cmp.Or(strings.TrimSpace(e.Request), t.Request)
	t.Test = e.Test
	t.Files = e.Files
	for _, name := range slices.Sorted(maps.Keys(t.Files)) {
		if !filepath.IsLocal(name) || path.Clean(name) != name || slices.Contains(strings.Split(strings.ToLower(name), "/"), ".git") {
			return t, fmt.Errorf("%q is not the path of a file from the repository's root", name)
		}
	}
	switch {
	case t.Request == "":
		err = errors.New("it has no request; give one, or a commit whose message is the request")
	case t.Test == "":
		err = ErrNoTest
	}
	return t, err
}

// ErrNoTest says that nothing tells how to run the tests.
var ErrNoTest = errors.New(`no test command was given or detected; give one, as in --test "make check"`)
