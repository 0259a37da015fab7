package sandbox

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestCommandsTakeTurnsAtTheCores(t *testing.T) {
	for _, tt := range []struct {
		name    string
		cores   int
		tier    Tier
		command Command
		atOnce  int
	}{
		{"one core", 1, Full, Command{}, 1},
		{"two cores", 2, Full, Command{}, 2},
		{"eight cores", 8, Full, Command{}, 4},
		{"ports are shared", 8, Reduced, Command{}, 1},
		{"registries are only read", 8, Full, Command{Hosts: []string{"registries"}}, 4},
		{"a database is shared", 8, Full, Command{Hosts: []string{"localhost:5432"}}, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			const commands = 8
			cores, began := NewCores(tt.cores), time.Now()
			var last *time.Timer
			for range commands {
				release, err := cores.take(t.Context(), tt.tier, tt.command)
				if err != nil {
					t.Fatal(err)
				}
				last = time.AfterFunc(time.Second, release)
			}
			last.Stop()
			if rounds := int(time.Since(began)/time.Second) + 1; rounds != commands/tt.atOnce {
				t.Errorf("%s: %d commands took %d rounds, want %d at once", tt.name, commands, rounds, tt.atOnce)
			}
		})
	}
}
