package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/text"
	"bungyo/internal/event"
	"bungyo/internal/sandbox"
)

// Lint returns why an acceptance is no use as a check, with the remedy, or nil. It refuses only what is certain, to
// save a paid round. A trial finds any other check that cannot fail.
func Lint(a event.Acceptance) error {
	const remedy = "give a shell command that exits non-zero when the change is wrong, such as a test, a build, or grep -q for a document"
	if err := sandbox.CheckLine(a.Command); err != nil {
		return err
	}
	command := strings.TrimSpace(a.Command)
	dialect := syntax.LangBash
	if sandbox.ShellName() == "sh" {
		dialect = syntax.LangPOSIX
	}
	_, err := syntax.NewParser(syntax.Variant(dialect)).Parse(strings.NewReader(command), "")
	s := parseScript(command)
	switch {
	case err == nil && len(s.stmts) == 0:
		return errors.New("the command is empty; " + remedy)
	case strings.HasPrefix(command, "`") && strings.HasSuffix(command, "`"):
		return fmt.Errorf("%q is in backticks, so the shell would run its output; remove them", oneLine(command))
	case err != nil && len(s.stmts) > 0:
		return fmt.Errorf("%q is not valid for sh (%w), and this machine has no bash", oneLine(command), err)
	case err != nil:
		return fmt.Errorf("%q is not valid shell (%w); %s", oneLine(command), err, remedy)
	case s.hidesFailedTests():
		return fmt.Errorf("%q would pass although a test fails; run the tests alone, and put the text to look for in expect", oneLine(command))
	case a.Expect == "" && s.cannotFail():
		return fmt.Errorf("%q cannot fail, as its last part always exits 0; set expect, or %s", oneLine(command), remedy)
	}
	return nil
}

// handlesStatus matches a line whose exit status may not be that of its last part.
var handlesStatus = lazy.Regexp(`\bset -|pipefail|PIPESTATUS|\bexec\b|\bexit\b(?:$| *[^ 0])`)

// cannotFail reports whether the script surely exits 0, whatever the tree holds.
func (s script) cannotFail() bool {
	return len(s.stmts) > 0 && !handlesStatus().MatchString(s.source) && succeeds(s.stmts[len(s.stmts)-1])
}

func succeeds(stmt *syntax.Stmt) bool {
	if stmt.Background || stmt.Negated {
		return stmt.Background
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		return newCall(cmd).is("true", ":", "echo", "printf", "exit")
	case *syntax.BinaryCmd:
		switch cmd.Op {
		case syntax.AndStmt:
			return succeeds(cmd.X) && succeeds(cmd.Y)
		case syntax.OrStmt:
			return succeeds(cmd.X) || succeeds(cmd.Y)
		}
		filter, isCall := cmd.Y.Cmd.(*syntax.CallExpr)
		return isCall && newCall(filter).is("tail", "head", "cat", "tee")
	}
	return false
}

// afterRunner matches what follows a test runner whose status is lost, and whose output is searched for a word.
var afterRunner = lazy.Regexp(`^[^;&|\n]*(?:&\d[^;&|\n]*)?(?:\|&?(?: *tee [^|]*\|)?|[;\n]) *(?:grep|rg) `)

// hidesFailedTests reports whether the script passes if any test does, as `pytest | grep -q passed` does. No trial shows
// that, because it does fail when every test does.
func (s script) hidesFailedTests() bool {
	if s.negates() || handlesStatus().MatchString(s.source) || strings.Contains(s.source, "FAIL") {
		return false // it deals with the status itself, or is there to show that a test fails
	}
	return slices.ContainsFunc(s.calls, func(c call) bool {
		return c.runsTests() && afterRunner().MatchString(c.rest)
	})
}

// unformatted returns the files that gofmt or its like listed, after which they still exit 0.
func (s script) unformatted(lines []line) []string {
	if !slices.ContainsFunc(s.calls, func(c call) bool {
		return c.has("-l", "-d") && !c.has("-w") && !c.substituted &&
			slices.ContainsFunc(c.args, func(arg string) bool { return text.ContainsAny(arg, "gofmt", "goimports", "gofumpt") })
	}) {
		return nil
	}
	var files []string
	for _, l := range lines {
		file, _, _ := strings.Cut(strings.TrimPrefix(l.text, "+++ "), "\t")
		if strings.HasSuffix(file, ".go") && !strings.Contains(file, " ") {
			files = append(files, file)
		}
	}
	return files
}
