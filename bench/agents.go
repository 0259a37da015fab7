package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"bungyo/internal/fakellm"
)

// An agent is a program and its scripted models. The floor has no command.
type agent struct {
	name, command string                         // the command is for a shell, and the request comes after it
	roles         func(*task, int, string) roles // takes the request's number in its conversation, and the repository
	queue         bool                           // the command takes all requests at once, as a list
}

// isSubjectOf reports whether a model's request holds the task's request or its spec.
func (t *task) isSubjectOf(r *fakellm.Request) bool {
	return shown(t.words("request"))(r) == nil || shown(t.words("spec"))(r) == nil
}

func agents(peers bool) []agent {
	all := []agent{
		{"bungyo", "bungyo run", bungyoRoles, false},
		{"bungyo-batch", "bungyo run --batch", bungyoRoles, false},
		{"bungyo-queue", "bungyo queue --batch", bungyoRoles, true},
	}
	if peers {
		const claude = "claude --allowedTools Bash,Edit,Read,Grep,Glob,Write --model " + fable + " -p"
		const hour = "ENABLE_PROMPT_CACHING_1H=1 "
		tuned := claude + " --bare --tools Bash --system-prompt '" + new(task).words("tuned prompt") + "'"
		all = append(all, agent{"claude", claude, aloneRoles, false}, agent{"claude-1h", hour + claude, aloneRoles, false})
		all = append(all, agent{"claude-tuned", tuned, tunedRoles, false}, agent{"claude-tuned-1h", hour + tuned, tunedRoles, false})
	}
	return append(all, agent{name: "floor"})
}

// thinking is the tokens of hidden reasoning that each kind of turn is assumed to take. A glance decides nothing.
type thinking struct{ design, edit, review, accept int }

const glance = 50

func (t *task) thinking() thinking {
	if t.tiny() {
		return thinking{design: 400, edit: glance, accept: 200}
	}
	return thinking{design: 2000, edit: 1000, review: 1000, accept: glance}
}

// explore searches in one turn, and reads the sources in the next.
func (t *task) explore(search, read func(string) []fakellm.Call) []step {
	searches := slices.Concat(search("TODO: write"), search("^type "), search("^func Test"))
	var reads []fakellm.Call
	for _, file := range t.Sources {
		reads = append(reads, read(file)...)
	}
	return []step{uses(glance, searches), uses(glance, reads)}
}

// implement makes each edit as the cheap model: after the spec, after each failure, and after the finding.
func (t *task) implement(apply func(edit) []fakellm.Call) (steps []step) {
	for i, e := range t.edits {
		cause := failure
		if i == 0 {
			cause = shown(t.words("spec"), t.design)
		} else if i == len(t.edits)-1 {
			cause = justTold(regexp.QuoteMeta(t.Finding))
		}
		steps = append(steps, uses(t.thinking().edit, apply(e), cause))
	}
	return steps
}

func bungyoRoles(t *task, number int, _ string) roles {
	scout := t.explore(
		func(pattern string) []fakellm.Call { return call("search", args{"pattern": pattern, "path": t.Dir}) },
		func(file string) []fakellm.Call { return call("read", args{"files": []string{file}}) })
	report := call("report", args{"refs": t.refs, "answer": "These lines hold the functions in question, and what they use."})
	implementer := t.implement(func(e edit) []fakellm.Call { return fakellm.Patch(e.patch()).Calls })
	for i := range implementer {
		implementer[i].meanwhile = &done // it hands over, and bungyo runs the tests
	}
	implementer[0].meanwhile = &scout[1].turn // it reads the files that were too long for its brief

	think := t.thinking()
	id := fmt.Sprint("d", number)
	asked := shown(t.words("request"), t.words("spec"))
	brief := args{"spec": t.words("spec"), "files": t.Sources, "writes": t.Sources, "acceptance": []args{{"command": t.Test}}}
	lead := []step{uses(think.design, call("implement", brief), shown(t.design))}
	if !t.tiny() {
		finding := args{"file": t.BugFile, "line": t.BugLine, "problem": t.Finding, "confidence": "high", "severity": "major"}
		lead = append(
			lead,
			uses(think.review, call("review", args{"id": id, "findings": []args{finding}}), asked, shown(t.design), shown(t.written)),
		)
	}
	accept := call("review", args{"id": id, "findings": []args{}, "reply": t.words("answer")})
	lead = append(lead, uses(think.accept, accept, asked, shown(t.Finding, t.fixedLine())))
	return roles{"report": append(scout, uses(glance, report, shown(t.design))), "apply_patch": implementer, "implement": lead}
}

// cut follows a test command that a model runs by itself, to keep the output short.
const cut = " 2>&1 | head -c 4000"

func bash(format string, values ...any) []fakellm.Call {
	return call("Bash", args{"command": fmt.Sprintf(format, values...)})
}

// look shows the function of a tiny task in one turn.
func (t *task) look() step {
	return uses(glance, bash("grep -Fn -B10 -A30 '%s' %s", t.Context[0], t.BugFile))
}

// aloneRoles has the expensive model do everything in Claude Code. It edits and tests in one turn, and reads no diff.
func aloneRoles(t *task, _ int, repo string) roles {
	steps := t.explore(
		func(s string) []fakellm.Call {
			return call("Grep", args{"pattern": s, "path": t.Dir, "output_mode": "content"})
		},
		func(file string) []fakellm.Call { return call("Read", args{"file_path": repo + "/" + file}) })
	if t.tiny() {
		steps = []step{t.look()}
	}
	edits := t.implement(func(e edit) (calls []fakellm.Call) {
		for _, r := range e {
			calls = append(calls, call("Edit", args{"file_path": repo + "/" + r.File, "old_string": r.Before, "new_string": r.After})...)
		}
		return append(calls, bash("%s", t.Test+cut)...)
	})
	think := t.thinking()
	last := len(edits) - 1
	edits[last] = uses(think.review+think.edit, edits[last].turn.Calls, success)
	edits[0] = uses(think.design+think.edit, edits[0].turn.Calls, shown(t.design))
	return roles{"Bash": append(slices.Concat(steps, edits), says(think.accept, t.words("answer"), success))}
}

// tunedRoles follows the tuned prompt: the cheap model scouts and implements through Codex, but for a one-line fix.
func tunedRoles(t *task, _ int, _ string) roles {
	think := t.thinking()
	answer := says(think.accept, t.words("answer"), success, shown(t.fixedLine()))
	if t.tiny() {
		sed := bash(`sed -i '%dc\%s' %s; %s`, t.BugLine, t.fixedLine(), t.BugFile, t.Test+cut)
		return roles{"Bash": {t.look(), uses(think.design+think.edit, sed, shown(t.design)), answer}}
	}
	const resume = "codex exec resume --last - 2>/dev/null <<'EOF'\n%s\nEOF\n%s\ngit diff"
	const page = 750 // lines of a diff that fit in one result of Claude Code's shell
	delegate := bash(resume+" | head -n %d", t.words("spec"), t.Test+cut, page)
	if strings.Count(t.reviewed.patch(), "\n") > page {
		delegate = append(delegate, bash("git diff | tail -n +%d", page+1)...)
	}
	return roles{"exec": codexSteps(t), "Bash": {
		uses(glance, bash("codex exec - 2>/dev/null <<'EOF'\n%s\nEOF", t.words("question"))),
		uses(think.design, delegate, shown(t.design)),
		uses(think.review, bash("git add -A\n"+resume, t.words("finding"), t.Test+cut), success, shown(t.written)),
		answer,
	}}
}

// codexSteps is the cheap model in Codex, whose one tool runs JavaScript.
func codexSteps(t *task) []step {
	run := func(first, command string) []fakellm.Call {
		const code = "// @exec: {\"yield_time_ms\": 300000}\n%stext((await tools.exec_command(%s)).output);"
		return call("exec", args{"input": fmt.Sprintf(code, first, args{"cmd": command, "yield_time_ms": 300000})})
	}
	scout := t.explore(
		func(pattern string) []fakellm.Call { return run("", "grep -rn '"+pattern+"' "+t.Dir) },
		func(file string) []fakellm.Call { return run("", "cat "+file) })
	edits := t.implement(func(e edit) []fakellm.Call {
		return run(fmt.Sprintf("await tools.apply_patch(%q);\n", e.patch()), t.Test+cut)
	})
	quote := says(glance, strings.Join(t.refs, " ")+"\n"+t.design)
	handOver := says(glance, done.Text, success)
	return slices.Concat(scout, []step{quote}, slices.Insert(edits, len(edits)-1, handOver), []step{handOver})
}
