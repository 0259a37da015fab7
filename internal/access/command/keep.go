package command

import (
	"slices"
	"strings"

	"bungyo/internal/base/lazy"
)

// everyday lists the commands whose names, paths and messages change from one use to the next, each with the options
// that leave it the same act. Any other option may make it a smaller one, as --dry-run does.
var everyday = map[string]string{
	"git add":         "-A -u --all --update --",
	"git checkout -b": "",
	"git commit":      "-m -a -am -F -q -s -S --message --all --file --quiet --signoff --",
	"git fetch":       "-q --all --tags --quiet",
	"git push":        "-u -q --set-upstream --quiet",
	"git status":      "-s -b -sb --short --branch --porcelain",
	"git switch -c":   "",
	"gh issue create": "-t -b -F -l --title --body --body-file --label",
	"gh issue view":   "--comments --json --jq",
	"gh pr checks":    "--watch",
	"gh pr create":    "-t -b -F -B -H -l --title --body --body-file --base --head --label --fill",
	"gh pr view":      "--comments --json --jq",
	"gh run view":     "--log --log-failed --json --jq",
}

var optionName = lazy.Regexp(`^-[\w-]+`)

// everydayPrefix returns the prefix that stands for a command, if it is an everyday one.
func (c call) everydayPrefix() (prefix string, ok bool) {
	for prefix, options := range everyday {
		if _, ok := c.coveredBy([]string{prefix}); !ok {
			continue
		}
		return prefix, !slices.ContainsFunc(c.words[len(strings.Fields(prefix)):], func(w word) bool {
			name := optionName().FindString(w.text)
			return name != "" && !slices.Contains(strings.Fields(options), name)
		})
	}
	return "", false
}

// Keep returns what "always" adds to entries so that they cover a line. It returns nothing if they do already,
// or if no entry can.
//
// Only everyday commands are kept as prefixes. Any other is kept with its whole line, because its neighbours give it
// its meaning: "rm -r *" is another act without "cd build", and so is "sh" at the end of another pipe.
func Keep(text string, entries []string) (added []string) {
	parsed, ok := parse(text)
	if !ok || slices.Contains(entries, parsed.entry()) {
		return nil
	}
	for _, c := range parsed {
		if _, ok := c.coveredBy(slices.Concat(entries, added)); ok {
			continue
		}
		prefix, ok := c.everydayPrefix()
		switch {
		case ok:
			added = append(added, prefix)
		case strings.ContainsAny(parsed.entry(), ",\n"): // in a glob, where it has no escape, so no flag could hold the entry
			return nil
		default:
			return []string{parsed.entry()}
		}
	}
	return added
}

// Narrow returns what an "always" that an earlier release stored still allows, and false if that is nothing.
// Those releases kept only a command's first words, so "git clean" may stand for a yes to "git clean -n", and "uv run"
// for a yes to one script.
func Narrow(stored string) (entry string, ok bool) {
	parsed, ok := parse(stored)
	if !ok {
		return "", false
	}
	words := parsed[0].words
	if _, isEveryday := everyday[stored]; isEveryday {
		return stored, true
	}
	if len(words) > 1 && words[0].text == "git" && words[1].text != "-C" {
		_, isHarmless := guardGit(words, 1)
		return stored, isHarmless
	}
	return parsed.entry(), true
}
