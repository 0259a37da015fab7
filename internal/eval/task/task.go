// Package task says what an evaluation asks of its arms. Tasks come from commits or from a file.
//
// It runs nothing: package taskenv validates that a task's tests fail before the change and pass after it.
package task

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"bungyo/internal/base/lazy"
	"bungyo/internal/eval/history"
	"bungyo/internal/repo/toolchain"
)

// A Task is a request, the commit to start from, and the tests that grade the result.
type Task struct {
	ID, Request string
	Base        string
	// Test is the command that runs the tests.
	Test string
	// Commit is the true change, whose test files grade the result. Its ID is "" if there is none.
	Commit history.Commit
	// Files are more test files, by path.
	Files map[string]string
}

// Key changes whenever the task does.
func (t Task) Key() string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q %q", t.ID, t.Request, t.Base, t.Test, t.Commit.ID, t.Files)))
}

// Title is the request's first line.
func (t Task) Title() string {
	title, _, _ := strings.Cut(t.Request, "\n")
	return title
}

// Tests returns the test files that the true change touches.
func (t Task) Tests() []string {
	return slices.DeleteFunc(slices.Clone(t.Commit.Paths), func(name string) bool { return !toolchain.IsTestFile(name) })
}

// A commit makes no task if its change is larger than this, or its message shorter.
const (
	maxFiles   = 20
	maxLines   = 600 // outside tests
	minRequest = 10  // characters
)

var (
	revert = lazy.Regexp(`(?im)\Arevert\b|^This reverts commit `)
	// Squashed commits leave their trailers in the middle of a message, where git does not look for them.
	trailer    = lazy.Regexp(`(?im)^[ \t]*(?:[\w-]+-(?:by|id|on): |\(cherry picked from commit |-{9}$).*\n?`)
	blankLines = lazy.Regexp(`\n{3,}`)
)

func fromCommit(c history.Commit, test string) Task {
	request := trailer().ReplaceAllString(strings.ReplaceAll(strings.ToValidUTF8(c.Message, "\uFFFD"), "\r\n", "\n"), "")
	return Task{
		ID:      c.ID[:10],
		Request: strings.TrimSpace(blankLines().ReplaceAllString(request, "\n\n")),
		Base:    c.Parent,
		Test:    test,
		Commit:  c,
	}
}

// Mine returns the task of making a commit's change, if it changes both code and tests, and is neither a revert nor huge.
func Mine(c history.Commit, test string) (Task, bool) {
	t := fromCommit(c, test)
	lines, code := 0, false
	for _, name := range c.Paths {
		if !toolchain.IsTestFile(name) && !toolchain.IsLockFile(name) {
			lines += c.Lines[name]
			code = code || !slices.Contains([]string{".md", ".rst", ".adoc"}, path.Ext(name))
		}
	}
	small := len(c.Paths) <= maxFiles && lines <= maxLines
	asks := utf8.RuneCountInString(t.Request) >= minRequest && !revert().MatchString(c.Message)
	return t, code && len(t.Tests()) > 0 && small && asks
}
