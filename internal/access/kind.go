package access

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"bungyo/internal/event"
)

// On is the entry of a toggle that is on.
const On = "true"

// Entries are what is allowed, for each kind of access.
type Entries map[event.Access][]string

// A Grant is one entry of a setting that allows something.
type Grant struct {
	Access event.Access `json:"setting"`
	Entry  string       `json:"entry"`
}

func grants(access event.Access, entries []string) (all []Grant) {
	for _, entry := range entries {
		all = append(all, Grant{access, entry})
	}
	return all
}

// String returns the grant as a file would have it.
func (g Grant) String() string {
	if kind, known := KindOf(g.Access); known && kind.IsToggle() {
		return fmt.Sprintf("%s = %s", g.Access, g.Entry)
	}
	return fmt.Sprintf("%s = [%q]", g.Access, g.Entry)
}

// A Kind is one row of the table. The zero value of each field allows the least.
type Kind struct {
	Setting event.Access
	// Help describes the setting's flag.
	Help string
	// RepositoryMayAsk lets a repository's file ask the user for entries.
	RepositoryMayAsk bool

	lasting      bool         // the user may answer "always"
	wordForWord  bool         // a plain yes covers only that subject, and not the entries that "always" would keep
	inEvaluation bool         // the user's setting also holds in an evaluation
	impliedBy    event.Access // a toggle that allows this one too

	// parse checks an entry, and returns its usual spelling. A kind without it is a toggle.
	parse func(entry string) (string, error)
	// match reports whether entries cover a subject, and in which form. Without it, only an equal entry does.
	match func(subject string, entries []string) (form string, ok bool)
	// suggest returns what entries lack to cover a subject, or nothing if none can. Without it, that is the subject.
	suggest func(subject string, entries []string) []string
	// narrow returns what an "always" of format 2 still allows, and false if that is nothing.
	narrow func(stored string) (entry string, ok bool)

	question      string // to the user; SUBJECT stands for the subject
	entryQuestion string // in its place, when a repository asks for an entry
	doing         string // a format that makes an act of a subject, for a denial
	noEntry       string // tells a model why no entry can cover a subject
	summary       string // tells the orchestrator that it is allowed, ahead of the entries
}

// KindOf returns a setting's row.
func KindOf(setting event.Access) (kind Kind, known bool) {
	i := slices.IndexFunc(kinds, func(k Kind) bool { return k.Setting == setting })
	if i < 0 {
		return Kind{}, false
	}
	return kinds[i], true
}

// IsToggle reports whether the setting is true or false, and not a list.
func (k Kind) IsToggle() bool { return k.parse == nil }

// Parse checks an entry, and returns its usual spelling.
func (k Kind) Parse(entry string) (string, error) {
	switch {
	case !k.IsToggle():
		return k.parse(entry)
	case entry != On:
		return "", fmt.Errorf("%q does not turn it on", entry)
	}
	return On, nil
}

// A verdict is what the entries in force make of a subject.
type verdict struct {
	allowed bool
	form    string
	// missing are the entries that would allow it. There are none if no entry can.
	missing []string
}

func (k Kind) judge(subject string, entries []string) verdict {
	if k.IsToggle() {
		return verdict{allowed: slices.Contains(entries, On), form: subject, missing: []string{On}}
	}
	v := verdict{allowed: slices.Contains(entries, subject), form: subject, missing: []string{subject}}
	if k.match != nil {
		v.form, v.allowed = k.match(subject, entries)
	}
	if k.suggest != nil {
		v.missing = k.suggest(subject, entries)
	}
	if slices.ContainsFunc(v.missing, k.isMisread) {
		v.missing = nil
	}
	return v
}

// isMisread reports whether an entry would come back from a flag or a file as something else. A comma makes two of it.
func (k Kind) isMisread(entry string) bool {
	parsed, err := k.Parse(entry)
	return err != nil || parsed != entry || strings.Contains(entry, ",")
}

// prompt asks for a need. entries are what "always" would keep.
func (k Kind) prompt(need event.Need, entries []string) event.Prompt {
	prompt := event.Prompt{
		Kind:   event.AskAccess,
		Origin: need.Origin,
		Title:  strings.Replace(cmp.Or(k.question, "Allow SUBJECT?"), "SUBJECT", need.Subject, 1),
		Text:   need.Reason,
		Detail: need.Detail,
	}
	switch {
	case !k.lasting || len(entries) == 0:
	case k.IsToggle():
		prompt.Always = cmp.Or(k.summary, string(k.Setting))
	default:
		prompt.Always = strings.Join(entries, ", ")
	}
	return prompt
}

// flagAllowing returns the flag that adds entries to the settings, ready for a shell, or "" if there are none.
// A flag replaces the list of a weaker source, so it repeats the entries in force.
func (k Kind) flagAllowing(settings Entries, entries []string) string {
	flag := "--" + strings.ReplaceAll(string(k.Setting), "_", "-")
	switch {
	case len(entries) == 0:
		return ""
	case k.IsToggle():
		return flag
	}
	value := strings.Join(slices.Concat(settings[k.Setting], entries), ",")
	if quoted, err := syntax.Quote(value, syntax.LangBash); err == nil {
		value = quoted
	}
	return flag + " " + value
}
