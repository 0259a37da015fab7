package input

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"bungyo/internal/base/lazy"
	"bungyo/internal/repo/source"
)

var (
	// placeholder matches a whole word after a dollar sign, so that $1.50, $5M and $1 per call are not $1 and $5.
	placeholder = lazy.Regexp(`(\\*)\$(\$|\{CLAUDE_\w+\}|ARGUMENTS\[\d+\]|\d+(?:[.,]\d+| per |/(?:mo|month|year|day|hour|hr)\b)|\w+)`)
	argument    = lazy.Regexp(`(\w+=)?(?:"([^"]*)"|'([^']*)'|([^\s　]+))`)
	fence       = lazy.Regexp("(?ms)^[ \t]*(?:```+|~~~+) *(\\w*)[^`\n]*\n\\s*(.*?)^[ \t]*(?:```|~~~)")
	// ownParameters matches, in its groups, code in which $1 is the code's own.
	ownParameters = lazy.Regexp(strings.Join([]string{
		`\b(?:[gmn]?awk|perl|ruby|(?:ba|z)?sh -c)\b(?:[^'\n|` + "`" + `]|-F ?'[^']*')* ('[^']*')`, // a quoted program
		`(\{ *print[^}\n]*\})`,
		`(?m)(?:\w\(\)|\bfunction [\w-]+) *(\{(?:[^\n]*\}[ \t]*$|(?s:.*?)^[ \t]*\}))`, // a shell function
		"\\b(?:WHERE|VALUES)\\b([^`\n]*)",
		"\\.replace(?:All)?\\(([^`\n]*)",
	}, "|"))
	// A block in any other language is an example, whose $1 means what it does in that language.
	commandLanguages = []string{"", "bash", "sh", "zsh", "shell", "console", "text", "txt", "markdown", "md"}
)

// A slot is a placeholder in a command's text.
type slot struct {
	start, end    int
	escapes, name string // the backslashes before the dollar sign, and what follows it
	foreign       bool   // it is in code that has parameters of its own
}

// number returns N for a $N that may be an argument, or -1.
func (s slot) number() int {
	if n, err := strconv.Atoi(s.name); err == nil && len(s.name) == 1 && !s.foreign && s.escapes != `\` {
		return n
	}
	return -1
}

func slotsOf(body string) (slots []slot) {
	foreign := make([]bool, len(body))
	mark := func(start, end int) {
		for i := start; i < end; i++ {
			foreign[i] = true
		}
	}
	for _, at := range fence().FindAllStringSubmatchIndex(body, -1) {
		isScript := strings.Contains(body[at[4]:at[5]], "#!/")
		if isScript || !slices.Contains(commandLanguages, strings.ToLower(body[at[2]:at[3]])) {
			mark(at[4], at[5])
		}
	}
	for _, at := range ownParameters().FindAllStringSubmatchIndex(body, -1) {
		for group := range slices.Chunk(at[2:], 2) {
			mark(group[0], group[1])
		}
	}
	for _, at := range placeholder().FindAllStringSubmatchIndex(body, -1) {
		slots = append(slots, slot{at[0], at[1], body[at[2]:at[3]], body[at[4]:at[5]], foreign[at[0]]})
	}
	return slots
}

// valuesFor returns what each name after a dollar sign stands for.
func valuesFor(skill source.Skill, slots []slot, args string) map[string]string {
	uses := func(n int) bool { return slices.ContainsFunc(slots, func(s slot) bool { return s.number() == n }) }
	// Claude Code counts from $0. Its earlier versions and Codex count from $1.
	first := 1
	recent := uses(0) || skill.Arguments != nil || strings.Contains(skill.Body, "$ARGUMENTS[")
	if recent && !skill.IsCodexPrompt {
		first = 0
	}
	values := map[string]string{"ARGUMENTS": args}
	for _, name := range skill.Arguments {
		values[name] = ""
	}
	expected := max(2, len(strings.Fields(skill.ArgumentHint)))
	for i, word := range argument().FindAllStringSubmatch(args, -1) {
		key, value := word[1], cmp.Or(word[2:]...)
		values["ARGUMENTS["+strconv.Itoa(i)+"]"] = key + value
		if n := first + i; i < expected || uses(n-1) { // a lone $5 is a price
			values[strconv.Itoa(n)] = key + value
		}
		if i < len(skill.Arguments) {
			values[skill.Arguments[i]] = key + value
		}
		if skill.IsCodexPrompt && key != "" {
			values[strings.TrimSuffix(key, "=")] = value
		}
	}
	if skill.IsCodexPrompt {
		values["$"] = "$"
	}
	return values
}

// substitute fills in a command's arguments, and variables such as ${CLAUDE_SESSION_ID}. What has no value stays as it is.
func substitute(skill source.Skill, args string, variables map[string]string) string {
	slots := slotsOf(skill.Body)
	values := valuesFor(skill, slots, args)
	var out strings.Builder
	done := 0
	for _, s := range slots {
		value, known := values[s.name]
		variable, isVariable := variables[strings.Trim(s.name, "{}")]
		numeric := '0' <= s.name[0] && s.name[0] <= '9'
		escapable := numeric || known || strings.HasPrefix(s.name, "ARGUMENTS[")
		switch {
		case isVariable && s.name[0] == '{':
			value = s.escapes + variable
		case escapable && s.escapes == `\`:
			value = "$" + s.name
		case !known, numeric && s.number() < 0:
			continue
		default:
			value = s.escapes + value
		}
		out.WriteString(skill.Body[done:s.start] + value)
		done = s.end
	}
	return out.String() + skill.Body[done:]
}
