package charts

import "context"

// Memo pulls each thing once and keeps the answer, even a failure. That suits a
// command, which waits for its pulls and soon ends. It is not safe for concurrent use.
type Memo struct {
	options Options
	answers map[memoKey]memoAnswer
}

type memoKey struct {
	source      Source
	credentials Credentials
}

type memoAnswer struct {
	data []byte
	err  error
}

// NewMemo returns an empty Memo.
func NewMemo(options Options) *Memo {
	return &Memo{options: options, answers: map[memoKey]memoAnswer{}}
}

// Fetch returns what Pull gave the first time.
func (m *Memo) Fetch(ctx context.Context, source Source, credentials Credentials) ([]byte, error) {
	key := memoKey{source: source, credentials: credentials}
	answer, known := m.answers[key]
	if !known {
		answer.data, answer.err = Pull(ctx, source, credentials, m.options)
		m.answers[key] = answer
	}
	return answer.data, answer.err
}
