package report

import (
	"fmt"
	"io"
	"testing"
	"time"

	"bungyo/internal/agent/ledger"
	"bungyo/internal/store"
)

// BenchmarkCost reports on 100,000 stored calls, from opening the store. Each report reads and prints what its command does.
func BenchmarkCost(b *testing.B) {
	dir := b.TempDir()
	fill(b, dir, 100_000)
	for name, write := range map[string]func(*store.Store){
		"table": func(s *store.Store) {
			c := Costs{Usage: must(s.Usage(store.UsageFilter{})), Sessions: must(s.List("", 0))}
			c.WriteTable(io.Discard, []Dimension{BySession})
			c.WriteSaving(io.Discard, ledger.NewPrices(nil), false)
		},
		"json": func(s *store.Store) { must(0, load(s).WriteJSON(io.Discard, []Dimension{ByDelegation})) },
		"html": func(s *store.Store) { must(0, must(load(s).Page(ledger.NewPrices(nil), s.Events)).Write(io.Discard)) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				s := must(store.Open(dir))
				write(s)
				s.Close()
			}
		})
	}
}

// fill stores sessions of five runs each, spread over months, until they hold so many requests.
func fill(t testing.TB, dir string, requests int) {
	s := must(store.Open(dir))
	defer s.Close()
	for n, day := 0, 0; n < requests; day++ {
		p := newPlay(epoch.Add(time.Duration(day) * 5 * time.Hour))
		for i := range 5 {
			p.run(fmt.Sprintf("Add option %d to command %d", i, day), 1+(day+i)%9)
		}
		n += p.requests
		p.save(t, s)
	}
}
