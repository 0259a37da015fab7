package check

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"bungyo/internal/base/lazy"
	"bungyo/internal/base/shell"
)

// A script is a parsed shell line. One that does not parse has no statements.
type script struct {
	source string
	stmts  []*syntax.Stmt
	calls  []call // in order, with those inside sh -c '…'
}

// A call is one simple command, without wrappers such as env and timeout.
type call struct {
	args []string // unquoted; "$" stands for an expansion
	ends []int    // where each ends in the source; nil inside sh -c
	rest string   // the source after it
	// substituted says that it runs inside $(…), as part of another step.
	substituted bool
	negated     bool
}

func parseScript(source string) script {
	s := script{source: source}
	file, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if err != nil {
		return s
	}
	s.stmts = file.Stmts
	var substitution, negation syntax.Pos // where the latest ends
	syntax.Walk(file, func(n syntax.Node) bool {
		if _, ok := n.(*syntax.CmdSubst); ok && n.End().After(substitution) {
			substitution = n.End()
		}
		if stmt, ok := n.(*syntax.Stmt); ok && stmt.Negated {
			negation = n.End()
		}
		expr, ok := n.(*syntax.CallExpr)
		if !ok || len(expr.Args) == 0 {
			return true
		}
		c := newCall(expr)
		c.rest = source[expr.End().Offset():]
		c.substituted = substitution.After(expr.Pos())
		c.negated = negation.After(expr.Pos())
		if inner, ok := c.nested(); ok {
			for _, step := range inner.calls {
				step.ends = nil
				step.negated = step.negated || c.negated
				s.calls = append(s.calls, step)
			}
		} else {
			s.calls = append(s.calls, c)
		}
		return true
	})
	return s
}

var wrapperArgument = lazy.Regexp(`^(?:-|\w+=|[\d.]+[smh]?$)`)

func newCall(expr *syntax.CallExpr) call {
	var c call
	for _, word := range expr.Args {
		c.args = append(c.args, shell.Unquote(word.Parts))
		c.ends = append(c.ends, int(word.End().Offset()))
	}
	for c.is("env", "time", "timeout", "exec", "nice") {
		skip := 1 + slices.IndexFunc(c.args[1:], func(arg string) bool { return !wrapperArgument().MatchString(arg) })
		if skip == 0 {
			break
		}
		c.args = c.args[skip:]
		c.ends = c.ends[skip:]
	}
	return c
}

func (c call) is(programs ...string) bool {
	return len(c.args) > 0 && slices.Contains(programs, path.Base(c.args[0]))
}

func (c call) has(args ...string) bool {
	return slices.ContainsFunc(c.args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return slices.Contains(args, name)
	})
}

var interpreter = lazy.Regexp(`^(?:sh|bash|zsh|source|\.|python[\d.]*|node|tsx|ruby|perl|php)$`)

// program returns the file that a call runs, by itself or through an interpreter.
func (c call) program() string {
	if interpreter().MatchString(path.Base(c.args[0])) && !c.has("-m", "-c", "-e", "--test") {
		return c.args[1+slices.IndexFunc(c.args[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })]
	}
	return c.args[0]
}

// nested returns the script of sh -c '…'.
func (c call) nested() (script, bool) {
	i := slices.IndexFunc(c.args, func(arg string) bool {
		return len(arg) > 1 && arg[0] == '-' && arg[1] != '-' && strings.HasSuffix(arg, "c")
	})
	if !c.is("sh", "bash", "dash", "zsh") || i < 0 || i == len(c.args)-1 {
		return script{}, false
	}
	inner := parseScript(c.args[i+1])
	return inner, len(inner.stmts) > 0
}

func (s script) runs(programs ...string) bool {
	return slices.ContainsFunc(s.calls, func(c call) bool { return c.is(programs...) })
}

// negates reports whether the script turns a failure of tests into success with "!".
func (s script) negates() bool {
	return slices.ContainsFunc(s.calls, func(c call) bool { return c.negated && c.mayRunTests() })
}

// onlyBuilds reports whether the script is a build that runs tests only in passing.
func (s script) onlyBuilds() bool {
	return s.runs(jvmBuilders...) && !slices.ContainsFunc(s.calls, func(c call) bool {
		return c.has("verify") || slices.ContainsFunc(c.args, func(arg string) bool {
			return !strings.HasPrefix(arg, "-") && strings.HasSuffix(strings.ToLower(arg), "test") && !c.has("-x")
		})
	})
}

var (
	jvmBuilders   = []string{"mvn", "mvnw", "gradle", "gradlew"}
	nodeLaunchers = []string{"npm", "npx", "pnpm", "yarn", "bun"}
)

var testWord = lazy.Regexp(
	`^(?:test(?::.*)?|t|py\.?test|unittest|jest|vitest|nextest|--test|tox|nox|mocha|ava|jasmine|rspec|phpunit|pest|ctest|bats|gotestsum)$`,
)

func (c call) mayRunTests() bool { return c.is(jvmBuilders...) || c.hidesSteps() || c.namesRunner() }

// runsTests reports whether a call is surely a test runner, and is not asked merely for a list.
func (c call) runsTests() bool {
	isLocalProgram := strings.HasPrefix(c.args[0], "./") && !c.is(jvmBuilders...)
	buildsAndRuns := c.has("run") && c.is("go", "cargo")
	isProduct := isLocalProgram || buildsAndRuns || c.program() != c.args[0]
	return c.namesRunner() && !isProduct &&
		!c.has("-list", "--list", "--listTests", "--list-tests", "--collect-only", "--co", "--help", "--version", "-N")
}

// namesRunner reports whether a call's first words name a test runner, or the test task of a build tool.
func (c call) namesRunner() bool {
	if c.is("cd", "test", "[", "echo", "mkdir", "grep", "rg", "rm", "cp", "ls", "cat", "find", "git", "gofmt", "ruff") {
		return false
	}
	return slices.ContainsFunc(c.args[:min(5, len(c.args))], func(arg string) bool { return testWord().MatchString(path.Base(arg)) })
}

// hidesSteps reports whether a call runs a list of steps that cannot be seen from here.
func (c call) hidesSteps() bool {
	return c.is("make", "just", "task", "tox", "nox", "sh", "bash") || strings.HasSuffix(c.args[0], ".sh")
}
