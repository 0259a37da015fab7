package report

import (
	"fmt"
	"io"
	"strings"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/llm/catalogue"
)

// Models prints the catalogue.
func Models(w io.Writer) {
	table := Table{Header: []string{"model", "effort", "window", "output", "$ in", "$ cached", "$ out"}, Labels: 2}
	for _, m := range catalogue.Models() {
		efforts := "-"
		if all := m.Traits.Efforts; len(all) > 0 {
			efforts = all[0] + "-" + all[len(all)-1]
		}
		table.Rows = append(table.Rows, []string{
			m.Name, efforts, ledger.Tokens(m.Traits.Window), ledger.Tokens(m.Traits.MaxOutput),
			fmt.Sprint(m.Rate.Input), fmt.Sprint(m.Rate.CacheRead), fmt.Sprint(m.Rate.Output),
		})
	}
	table.Write(w)
	fmt.Fprintln(w)
	pairs := Table{Header: []string{"--pair", "orchestrator", "implementer", "stronger"}, Labels: 4}
	addPair := func(name string, pair catalogue.Pair) {
		stronger, _ := catalogue.StepUp(pair.Implementer)
		pairs.Rows = append(pairs.Rows, []string{name, pair.Orchestrator, pair.Implementer, stronger})
	}
	addPair("(default)", catalogue.Defaults())
	for _, name := range catalogue.PairNames() {
		addPair(name, catalogue.PairNamed(name))
	}
	pairs.Write(w)
	fmt.Fprintf(w, "\nList prices per million tokens, gathered on %s from:\n", catalogue.Date())
	fmt.Fprintln(w, strings.Join(catalogue.Sources(), "\n"))
}

// ModelsJSON prints the catalogue for a program.
func ModelsJSON(w io.Writer) error {
	return WriteJSON(w, struct {
		Date    string            `json:"date"`
		Sources []string          `json:"sources"`
		Models  []catalogue.Model `json:"models"`
	}{catalogue.Date(), catalogue.Sources(), catalogue.Models()})
}
