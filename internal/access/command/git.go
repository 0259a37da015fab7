package command

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"bungyo/internal/base/lazy"
)

// risks are the forms of one git subcommand that destroy work or history, or run another program.
type risks struct {
	itself  bool                  // the subcommand does so with no option at all
	options string                // both short and long
	except  string                // a harmless option whose name is the start of a risky one
	operand func() *regexp.Regexp // nil if no operand is a risk
}

var (
	// A refspec that forces, deletes or covers many refs.
	transfer   = lazy.Regexp(`^[+:]|^0+:|\*`)
	discarding = lazy.Regexp(`^(drop|clear|expire|delete|remove|deinit|foreach|run|visualize|view)$`)
	// A new remote would let a push go anywhere.
	changesRemote = lazy.Regexp(`^(add|remove|rm|set-url)$`)

	writesFile = risks{options: "--output"}
	sequencer  = risks{options: "--abort --skip --strategy"}
	// unknownRisks are those of a subcommand that is not listed. It may be an alias for anything.
	unknownRisks = risks{itself: true, options: "-f -x --force --prune --exec --extcmd --upload-pack --receive-pack"}
)

var gitRisks = map[string]risks{
	"add": {}, "status": {}, "describe": {}, "rev-parse": {}, "ls-files": {}, "ls-tree": {}, "cat-file": {},
	"merge-base": {}, "show-ref": {}, "for-each-ref": {}, "check-ignore": {}, "version": {},
	"diff": writesFile, "log": writesFile, "show": writesFile, "blame": writesFile, "shortlog": writesFile, "rev-list": writesFile,
	"am": sequencer, "cherry-pick": sequencer, "revert": sequencer,

	"apply":    {options: "-R --reverse --unsafe-paths"},
	"bisect":   {operand: discarding},
	"branch":   {options: "-D -M -C -f --force"},
	"checkout": {options: "-f -B -m -p -2 -3 --force --merge --conflict --patch --ours --theirs --pathspec-from-file"},
	"clean":    {itself: true, options: "-f -i -x -X --force --interactive"},
	"clone":    {options: "-u -c --upload-pack --config --template"},
	"commit":   {options: "--amend"},
	"fetch": {options: "-f -u -P --force --update-head-ok --prune-tags --refmap --stdin --upload-pack",
		except: "--prune", operand: transfer},
	"grep":      {options: "-O --open-files-in-pager"},
	"init":      {options: "--template --separate-git-dir"},
	"ls-remote": {options: "--upload-pack --exec"},
	"merge":     {options: "-s --strategy --abort"},
	"mv":        {options: "-f --force"},
	"pull":      {options: "-f -s --force --strategy --refmap --upload-pack", operand: transfer},
	"push":      {options: "-f -d --force-with-lease --delete --mirror --prune --repo --receive-pack --exec", operand: transfer},
	"rebase":    {itself: true, options: "-x -s --exec --strategy --onto --skip --abort"},
	"reflog":    {options: "--output", operand: discarding},
	"remote":    {options: "--mirror", operand: changesRemote},
	"reset":     {itself: true, options: "--hard --merge --keep"},
	"restore":   {itself: true, options: "-W --worktree --no-staged"},
	"rm":        {options: "-f --force"},
	"stash":     {options: "--output", operand: discarding},
	"submodule": {options: "-f --force", operand: discarding},
	"switch":    {options: "-f -C -m --force-create --discard-changes --merge --conflict"},
	"tag":       {options: "-f -d --force --delete"},
	"worktree":  {options: "-f -B --force", operand: discarding},
}

// guardGit checks a command whose first named words are an entry's. If it is git, every risky word must be among those.
// It returns the words to run, which leave git no risky way to read them.
func guardGit(words []word, named int) (run []word, ok bool) {
	git := slices.IndexFunc(words[:named], isGit)
	if git < 0 {
		return words, true
	}
	sub, ok := findSubcommand(words, git+1, named)
	if !ok || sub >= len(words) {
		return words, ok
	}
	name := words[sub].text
	r, isKnown := gitRisks[name]
	if !isKnown {
		r = unknownRisks
	}
	if r.itself && sub >= named && !isDryClean(words[sub:]) {
		return nil, false
	}
	run = slices.Clone(words)
	for i := max(sub+1, named); i < len(run); i++ {
		if r.options != "" && strings.HasPrefix(run[i].pattern, "*.") { // so that no file's name is read as an option
			run[i] = word{"./" + run[i].text, "./" + run[i].pattern}
		}
		if r.include(run[i]) {
			return nil, false
		}
	}
	switch name {
	case "checkout":
		return guardCheckout(run, sub+1, named)
	case "push", "fetch", "pull":
		return run, goesToRemote(run, sub+1, named)
	}
	return run, true
}

var (
	urlOrPath = lazy.Regexp(`^[.~]|[:/]|\.git$`)
	// An option that surely does not take the next word as its value.
	wholeOption = lazy.Regexp(`^-[ufdnqv]+$|^--.*=|^--(no-.*|force.*|set-upstream|delete|dry-run|quiet|verbose|atomic|` +
		`tags|follow-tags|prune|rebase|ff-only|autostash)$`)
)

// goesToRemote reports whether a transfer's repository is a remote's name, or is in the entry. Its arguments begin at start.
func goesToRemote(words []word, start, named int) bool {
	return !slices.ContainsFunc(repositories(words, start), func(i int) bool { return i >= named && urlOrPath().MatchString(words[i].text) })
}

// repositories returns the indexes of the words that may be a transfer's repository.
// Only its place tells the repository "host:path" from the refspec "main:topic".
func repositories(words []word, start int) (indexes []int) {
	for i := start; i < len(words); i++ {
		if strings.HasPrefix(words[i].text, "-") {
			continue
		}
		indexes = append(indexes, i)
		before := words[i-1].text
		mayBeValue := strings.HasPrefix(before, "-") && !wholeOption().MatchString(before)
		if !mayBeValue {
			break
		}
	}
	return indexes
}

// A Remote is a word that [Match] takes for a remote's name.
type Remote struct {
	Options []string // git's own, which choose the directory
	Name    string
}

// Remotes returns those of a line's transfers. If there is no such remote, git takes the word for a path.
func Remotes(text string) (remotes []Remote) {
	parsed, _ := parse(text)
	for _, c := range parsed {
		git := slices.IndexFunc(c.words, isGit)
		sub, _ := findSubcommand(c.words, git+1, len(c.words))
		if git < 0 || sub >= len(c.words) || !slices.Contains([]string{"push", "fetch", "pull"}, c.words[sub].text) {
			continue
		}
		var options []string
		for i := git + 1; i < sub; i++ {
			if c.words[i-1].text == "-C" {
				options = append(options, "-C", c.words[i].text)
			}
		}
		for _, i := range repositories(c.words, sub+1) {
			if !urlOrPath().MatchString(c.words[i].text) {
				remotes = append(remotes, Remote{options, c.words[i].text})
			}
		}
	}
	return remotes
}

func isGit(w word) bool { return path.Base(w.text) == "git" }

func isDryClean(words []word) bool {
	return len(words) > 1 && words[0].text == "clean" && slices.Contains([]string{"-n", "-nd", "-dn", "--dry-run"}, words[1].text)
}

// findSubcommand passes over git's own options, which start at i. Most of them can name a program, as -c does.
func findSubcommand(words []word, i, named int) (sub int, ok bool) {
	harmless := []string{"-C", "-P", "--no-pager", "--no-optional-locks", "--literal-pathspecs", "--version"}
	withValue := []string{"-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env", "--attr-source"}
	for ; i < len(words) && strings.HasPrefix(words[i].text, "-"); i++ {
		option := words[i].text
		if slices.Contains(withValue, option) && i+1 < len(words) {
			i++
		}
		isAllowed := i < named || slices.Contains(harmless, option)
		if !isAllowed || words[i].isGlob() {
			return 0, false
		}
	}
	return i, true
}

// include errs on the side of asking: it reads every word as an option, even another option's value or a word after --.
func (r risks) include(w word) bool {
	if w.isGlob() {
		mayBeOption := r.options != "" && strings.ContainsAny(w.text[:1], wildcards+"-")
		return mayBeOption || r.operand != nil
	}
	name, _, _ := strings.Cut(w.text, "=")
	isLong := strings.HasPrefix(name, "--")
	if !strings.HasPrefix(name, "-") {
		return r.operand != nil && r.operand().MatchString(w.text)
	}
	return slices.ContainsFunc(strings.Fields(r.options+" --no-dry-run"), func(option string) bool {
		if isLong {
			return name != "--" && name != r.except && strings.HasPrefix(option, name) // git accepts the start of a long option
		}
		return len(option) == 2 && strings.Contains(name, option[1:]) // and short ones in a cluster
	})
}

var looksLikePath = lazy.Regexp(`^[.:/~]|[*?\[]|/$|\.[A-Za-z]+$`)

// guardCheckout tells a change of branch from a checkout of paths, which overwrites them. Its arguments begin at start.
func guardCheckout(words []word, start, named int) (run []word, ok bool) {
	if dashes := slices.Index(words, word{text: "--"}); dashes >= 0 {
		return words, dashes < named || dashes == len(words)-1
	}
	if start == len(words) || words[start].text == "-b" { // git refuses paths with a new branch
		return words, true
	}
	var operands []word
	for i := start; i < len(words); i++ {
		isOption := strings.HasPrefix(words[i].text, "-") && words[i].text != "-"
		if !isOption && words[i-1].text != "-b" {
			operands = append(operands, words[i])
		}
	}
	if len(operands) > 1 || slices.ContainsFunc(operands, func(w word) bool { return looksLikePath().MatchString(w.text) }) {
		return words, named == len(words)
	}
	return append(words, word{text: "--"}), true // "docs" could be a branch or a directory, and now git takes it for a branch
}
