package train

import (
	"errors"
	"fmt"

	"github.com/edgerule/edgerule/internal/rule/model"
)

// ErrTooLittleData marks the errors that more data would fix.
var ErrTooLittleData = errors.New("too little data")

// TooLittleData returns an error with that text which is an ErrTooLittleData.
func TooLittleData(format string, args ...any) error {
	return tooLittleData{fmt.Errorf(format, args...)}
}

type tooLittleData struct{ error }

func (tooLittleData) Is(target error) bool { return target == ErrTooLittleData }

// ErrInterrupted says that a run was stopped. Its best model so far must not be used as a finished one.
var ErrInterrupted = errors.New("interrupted: nothing was written")

// Finished passes on the results of training, with ErrInterrupted for a model that was cut short.
func Finished(m *model.Model, err error) (*model.Model, error) {
	if err == nil && m.Parts().Provenance.Interrupted {
		return nil, ErrInterrupted
	}
	return m, err
}
