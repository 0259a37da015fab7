package event

import (
	"encoding/json"

	"bungyo/internal/base/text"
)

// Marshal encodes a body alone. It leaves <, > and & as they are, so that a
// provider's raw JSON keeps its bytes.
func Marshal(body Body) ([]byte, error) { return text.PlainJSON(body) }

var decoders = map[string]func([]byte) (Body, error){
	Start{}.Type():      decode[Start],
	Request{}.Type():    decode[Request],
	Said{}.Type():       decode[Said],
	Step{}.Type():       decode[Step],
	Delta{}.Type():      decode[Delta],
	Answer{}.Type():     decode[Answer],
	Notice{}.Type():     decode[Notice],
	Question{}.Type():   decode[Question],
	Result{}.Type():     decode[Result],
	Message{}.Type():    decode[Message],
	Usage{}.Type():      decode[Usage],
	Checkpoint{}.Type(): decode[Checkpoint],
	Brief{}.Type():      decode[Brief],
	Pack{}.Type():       decode[Pack],
	Progress{}.Type():   decode[Progress],
	Trials{}.Type():     decode[Trials],
	Checks{}.Type():     decode[Checks],
	Diff{}.Type():       decode[Diff],
	Review{}.Type():     decode[Review],
	Landed{}.Type():     decode[Landed],
	Undone{}.Type():     decode[Undone],
	ToolUse{}.Type():    decode[ToolUse],
	Action{}.Type():     decode[Action],
	Outside{}.Type():    decode[Outside],
}

func decode[B Body](data []byte) (Body, error) {
	var body B
	err := json.Unmarshal(data, &body)
	return body, err
}
