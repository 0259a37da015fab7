package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/shell"
	"bungyo/internal/event"
	"bungyo/internal/sandbox"
)

// Lint returns why an acceptance is no use as a check, with the remedy, or nil.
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
	case s.isProse():
		return fmt.Errorf("%q is a description, not a command; %s", oneLine(command), remedy)
	case err != nil && len(s.stmts) > 0:
		return fmt.Errorf("%q is not valid for sh (%w), and this machine has no bash", oneLine(command), err)
	case err != nil:
		return fmt.Errorf("%q is not valid shell (%w); %s", oneLine(command), err, remedy)
	case !s.cannotFail(a.Expect) && s.hidesFailedTests():
		return fmt.Errorf("%q would pass although a test fails; run the tests alone, and put the text to look for in expect", oneLine(command))
	case !s.cannotFail(a.Expect):
		return nil
	case a.Expect != "":
		return fmt.Errorf("%q cannot fail, as it prints the expected text itself; %s", oneLine(command), remedy)
	case slices.ContainsFunc(s.calls, call.alwaysExitsZero):
		return fmt.Errorf("%q cannot fail, as it exits 0 whatever it finds; %s", oneLine(command), remedy)
	case slices.ContainsFunc(s.calls, call.doesWork):
		return fmt.Errorf(
			"%q cannot fail, as its last part hides the exit status; drop that part (bungyo shortens long output) or set expect",
			oneLine(command),
		)
	}
	return fmt.Errorf("%q cannot fail; %s", oneLine(command), remedy)
}

var (
	proseStart = lazy.Regexp(
		`^(?:[A-Z][a-z]+:?(?:\s|$)|[^\x00-\x7f][^/\s]*(?:\s|$)|(?i:the|all|it|no|none|n/a|todo|tbd|run|verify|ensure|confirm|manual|manually|make sure|check that|tests)(?:\s|$))`,
	)
	proseWord  = lazy.Regexp(`\s(?:(?:should|must) [a-z]|(?:passes|succeeds)\.?$)`)
	quotedText = lazy.Regexp(`"[^"]*"|'[^']*'|\s#.*`)
)

func (s script) isProse() bool {
	bare := quotedText().ReplaceAllString(strings.TrimSpace(s.source), `""`)
	startsAsProse := proseStart().MatchString(bare) && !strings.HasPrefix(bare, "Rscript")
	looksLikeACommand := len(s.calls) > 1 || s.runs("grep", "rg", "echo") || strings.Contains(bare, " -")
	readsAsProse := proseWord().MatchString(bare) && !looksLikeACommand
	return startsAsProse || readsAsProse
}

// doesWork reports whether a call's outcome can depend on the change.
func (c call) doesWork() bool {
	switch {
	case c.is("true", ":", "echo", "printf", "cd", "pwd", "set", "sleep", "date", "whoami", "export", "unset"):
		return false
	case c.is("exit"):
		return len(c.args) > 1 && c.args[1] != "0"
	case c.is("ls"):
		return slices.ContainsFunc(c.args[1:], func(arg string) bool { return arg != "." && !strings.HasPrefix(arg, "-") })
	}
	return true
}

// cannotFail reports whether the script passes whatever the tree holds.
func (s script) cannotFail(expect string) bool {
	if len(s.stmts) == 0 || s.canFail() {
		return false
	}
	ignoresTree := !slices.ContainsFunc(s.calls, call.doesWork) && !strings.ContainsAny(s.source, "*<")
	return expect == "" || ignoresTree ||
		slices.ContainsFunc(s.stmts, func(stmt *syntax.Stmt) bool { return alwaysPrints(stmt, expect) })
}

func (s script) canFail() bool {
	var o shellOptions
	return o.list(s.stmts)
}

func alwaysPrints(stmt *syntax.Stmt, expect string) bool {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		c := newCall(cmd)
		return c.is("echo", "printf") && strings.Contains(strings.Join(c.args[1:], " ")+"\n", expect)
	case *syntax.BinaryCmd:
		if cmd.Op != syntax.Pipe && alwaysPrints(cmd.X, expect) {
			return true
		}
		return cmd.Op == syntax.AndStmt && !new(shellOptions).stmt(cmd.X) && alwaysPrints(cmd.Y, expect)
	}
	return false
}

// shellOptions follows a script to see whether it can end with a status other than zero. It assumes that anything it
// does not understand can fail.
type shellOptions struct {
	errexit, pipefail bool
	// onlyTests supposes that nothing fails but a test runner.
	onlyTests bool
}

func (o *shellOptions) list(stmts []*syntax.Stmt) bool {
	last := false
	for _, stmt := range stmts {
		previous := last
		last = o.stmt(stmt)
		if expr, ok := stmt.Cmd.(*syntax.CallExpr); ok && newCall(expr).is("exit") {
			keepsFailure := len(expr.Args) == 1 && previous // a bare exit has the status of the command before it
			return last || keepsFailure
		}
		failureStops := last && o.errexit
		if failureStops || exits(stmt) {
			return true
		}
	}
	return last
}

// exits reports whether a statement holds an exit that may not be zero.
func exits(stmt *syntax.Stmt) bool {
	found := false
	syntax.Walk(stmt, func(n syntax.Node) bool {
		if expr, ok := n.(*syntax.CallExpr); ok {
			c := newCall(expr)
			mayFail := c.is("exit", "exec") && !c.has("0")
			found = found || mayFail
		}
		return true
	})
	return found
}

func (o *shellOptions) stmt(stmt *syntax.Stmt) bool {
	if stmt.Background || stmt.Negated {
		return !stmt.Background && !o.onlyTests
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		return o.call(cmd)
	case *syntax.BinaryCmd:
		return o.binary(cmd)
	case *syntax.Subshell:
		return o.list(cmd.Stmts)
	case *syntax.Block:
		return o.list(cmd.Stmts)
	case *syntax.IfClause:
		for ; cmd != nil; cmd = cmd.Else {
			if o.list(cmd.Then) {
				return true
			}
		}
		return false
	case *syntax.ForClause:
		return o.list(cmd.Do)
	case *syntax.DeclClause:
		return false
	}
	return true
}

func (o *shellOptions) binary(cmd *syntax.BinaryCmd) bool {
	x, y := o.stmt(cmd.X), o.stmt(cmd.Y)
	switch cmd.Op {
	case syntax.AndStmt:
		return x || y
	case syntax.OrStmt:
		fallbackFails := y || o.onlyTests || exits(cmd.Y)
		return x && fallbackFails
	}
	if expr, ok := cmd.Y.Cmd.(*syntax.CallExpr); ok &&
		newCall(expr).is("tail", "head", "cat", "tee", "wc", "uniq", "tr", "cut", "sed", "less", "more") {
		y = false
	}
	failsThroughPipe := x && o.pipefail
	return y || failsThroughPipe
}

func (o *shellOptions) call(expr *syntax.CallExpr) bool {
	c := newCall(expr)
	if len(c.args) == 0 {
		return slices.ContainsFunc(
			expr.Assigns,
			func(a *syntax.Assign) bool {
				return a.Value != nil && strings.Contains(shell.Unquote(a.Value.Parts), "$")
			},
		)
	}
	if inner, ok := c.nested(); ok {
		return (&shellOptions{onlyTests: o.onlyTests}).list(inner.stmts)
	}
	if c.is("set") {
		o.pipefail = o.pipefail || c.has("pipefail")
		o.errexit = o.errexit || c.has("errexit") ||
			slices.ContainsFunc(c.args, func(arg string) bool { return strings.HasPrefix(arg, "-") && strings.Contains(arg, "e") })
	}
	if o.onlyTests {
		return c.runsTests()
	}
	return c.doesWork() && !c.alwaysExitsZero()
}
