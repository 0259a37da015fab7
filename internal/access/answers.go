package access

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/disk"
	"bungyo/internal/base/flock"
	"bungyo/internal/event"
)

// An Answer is a lasting decision of the user's about one repository: an "always", or a no to its own file.
type Answer struct {
	Grant
	Allowed bool `json:"allowed"`
	// Void says that it no longer counts.
	Void bool `json:"void,omitempty"`
	// Note says why it is void, or has been changed. Told says that a run has warned the user of that.
	Note string `json:"note,omitempty"`
	Told bool   `json:"told,omitempty"`
}

func (a *Answer) void(why string) {
	a.Void = true
	a.Note = why
	a.Told = false
}

// Answers are one checkout's answers, which are kept in a file in the user's state.
type Answers struct {
	dir      string
	checkout checkout
}

type answersFile struct {
	Repo    string   `json:"repo"`
	Answers []Answer `json:"answers"`
}

// AnswersAbout returns the answers about the checkout at root.
func AnswersAbout(root, stateDir string) Answers {
	return Answers{dir: filepath.Join(stateDir, "approvals"), checkout: checkout(abspath.Resolve(root))}
}

func (a Answers) path() string { return filepath.Join(a.dir, "checkout-"+a.checkout.id()+".json") }

// oldPath is where format 2 kept the answers of whichever repository was at the path.
func (a Answers) oldPath() string {
	return filepath.Join(a.dir, fmt.Sprintf("%.16x.json", sha256.Sum256([]byte(a.checkout))))
}

// Read returns the answers, the oldest first.
func (a Answers) Read() ([]Answer, error) {
	old, oldErr := a.readOld()
	all, err := readAnswers(a.path())
	all = append(old, all...)
	for i, answer := range all {
		kind, _ := KindOf(answer.Access)
		entry, err := kind.Parse(answer.Entry)
		switch {
		case answer.Void:
		case !kind.lasting:
			all[i].void("no answer can allow that")
		case err != nil:
			all[i].void(err.Error())
		default:
			all[i].Entry = entry
		}
	}
	return all, errors.Join(oldErr, err)
}

// readOld returns the answers of format 2, which may be wider than the user's yes, or about another repository.
func (a Answers) readOld() ([]Answer, error) {
	info, err := os.Stat(a.oldPath())
	if err != nil {
		return nil, disk.UnlessMissing(err)
	}
	all, err := readAnswers(a.oldPath())
	replaced := a.checkout.createdAfter(info.ModTime())
	for i, answer := range all {
		kind, _ := KindOf(answer.Access)
		if replaced {
			all[i].void("it was about an earlier repository at this path")
			continue
		}
		if !answer.Allowed || kind.narrow == nil {
			continue
		}
		const widened = "an earlier bungyo may have kept more than you agreed to"
		if entry, ok := kind.narrow(answer.Entry); !ok {
			all[i].void(widened)
		} else if entry != answer.Entry {
			all[i].Entry = entry
			all[i].Note = widened
		}
	}
	return all, err
}

func readAnswers(path string) ([]Answer, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var file answersFile
	if err == nil {
		err = json.Unmarshal(data, &file)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read your approvals: %w; remove %s to be asked again", err, path)
	}
	return file.Answers, nil
}

// Keep records an answer about each grant, in place of any earlier one.
func (a Answers) Keep(allowed bool, grants ...Grant) error {
	return a.update(func(all []Answer) []Answer {
		all = slices.DeleteFunc(all, func(other Answer) bool { return slices.Contains(grants, other.Grant) })
		for _, grant := range grants {
			all = append(all, Answer{Grant: grant, Allowed: allowed})
		}
		return all
	})
}

// Forget removes the answers that match, and reports whether there were any.
func (a Answers) Forget(match func(Answer) bool) (found bool, err error) {
	all, err := a.Read()
	if err != nil || !slices.ContainsFunc(all, match) {
		return false, err
	}
	return true, a.update(func(all []Answer) []Answer { return slices.DeleteFunc(all, match) })
}

// tidy tells the user of each new note, and ties answers of format 2 to this checkout.
// A fault of the file is only a warning: it allows nothing, so the run can go on.
func (a Answers) tidy(emit event.Emitter) ([]Answer, error) {
	all, fault := a.Read()
	var warnings []event.Event
	for _, answer := range all {
		switch {
		case answer.Told:
		case answer.Void:
			warnings = append(warnings, event.Warning(fmt.Sprintf("your answer about %s no longer counts: %s", answer.Grant, answer.Note)))
		case answer.Note != "":
			warnings = append(warnings, event.Warning(fmt.Sprintf("your answer now allows only %s: %s", answer.Grant, answer.Note)))
		}
	}
	if err := emit(warnings...); err != nil {
		return nil, err
	}
	_, err := os.Stat(a.oldPath())
	if hasOld := err == nil; hasOld || len(warnings) > 0 {
		fault = a.update(func(all []Answer) []Answer {
			for i := range all {
				all[i].Told = all[i].Note != ""
			}
			return all
		})
	}
	if fault != nil {
		return all, emit(event.Warning(fault.Error()))
	}
	return all, nil
}

func (a Answers) update(change func([]Answer) []Answer) error {
	if err := os.MkdirAll(a.dir, 0o700); err != nil {
		return err
	}
	lock, err := flock.Dir(a.dir)
	if err != nil {
		return err
	}
	defer lock.Release()
	all, err := a.Read()
	if err != nil {
		return err
	}
	data, err := json.MarshalIndent(answersFile{Repo: string(a.checkout), Answers: change(all)}, "", "  ")
	if err != nil {
		return err
	}
	if err := a.checkout.mark(); err != nil {
		return fmt.Errorf("cannot keep your answers for this repository, whose git directory must be writable: %w", err)
	}
	if err := disk.ReplaceSynced(a.path(), data); err != nil {
		return err
	}
	return disk.UnlessMissing(os.Remove(a.oldPath()))
}
