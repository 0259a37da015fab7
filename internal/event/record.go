package event

import "encoding/json"

// A Record is the stored part of a session.
type Record interface {
	Messages(conversation string) ([]Message, error)
	Checkpoints(prefix string) (map[string]json.RawMessage, error)
	Events(types ...string) ([]Event, error)
}

// Save returns the [Checkpoint] that saves state under key.
func Save[T any](key string, state T) Event {
	data, err := json.Marshal(state)
	if err != nil {
		panic(err) // states are plain data
	}
	return Origin{}.From(Checkpoint{Key: key, Data: data})
}

// Restore returns the state last saved under key, or the zero value.
func Restore[T any](record Record, key string) (state T, err error) {
	saved, err := record.Checkpoints(key)
	if data := saved[key]; data != nil {
		err = json.Unmarshal(data, &state)
	}
	return state, err
}
