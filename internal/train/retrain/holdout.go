package retrain

import (
	"errors"
	"slices"
	"time"

	"github.com/edgerule/edgerule/internal/data/series"
	"github.com/edgerule/edgerule/internal/data/table"
	"github.com/edgerule/edgerule/internal/train"
)

// The latest third of the new decisions is held out, within these limits.
const (
	heldPart   = 3
	fewestHeld = 7
	fewestNew  = 2 * fewestHeld
	// Holding out stops at ampleHeld days or ampleHeld decisions, whichever is more.
	ampleHeld    = 60
	mostHeldRows = 2000
)

// holdout splits the data into what the new model learns from, and what both are scored on.
type holdout struct {
	learnt, scored *table.Files
	// from is the start of the first scored day. Without times it is zero, and the files are windows.
	from time.Time
}

func (r *round) holdOut() (holdout, error) {
	trained := r.current.Parts().Provenance
	if trained.To.IsZero() && trained.Examples > 0 {
		return r.holdOutRows()
	}
	unseen, err := r.costs(r.current, r.files, time.Time{}, ignore)
	if err != nil && !errors.Is(err, train.ErrTooLittleData) {
		return holdout{}, err
	}
	times := unseen.Times
	if times == nil && len(unseen.Values) > 0 {
		return holdout{}, errors.New("the model was learnt from rows with times, and the data has none")
	}
	r.warnOfUnreadRows(times)
	if len(times) < fewestNew {
		return holdout{}, r.tooFew(len(times))
	}
	from, err := firstHeldDay(times)
	return holdout{r.files, r.files, from}, err
}

// warnOfUnreadRows warns if later rows gave no decision. A cron job would otherwise keep the old model for ever, silently.
func (r *round) warnOfUnreadRows(scored []time.Time) {
	if !r.until.IsZero() {
		return
	}
	rows, err := r.files.Rows()
	if err != nil || !rows.Timed() {
		return // series need not be laid out as rows
	}
	last := r.current.Parts().Provenance.To
	latest := slices.MaxFunc(rows.CopyTimes(), time.Time.Compare)
	if len(scored) > 0 {
		last = scored[len(scored)-1]
	}
	if !last.IsZero() && latest.After(last.AddDate(0, 0, fewestNew)) {
		r.options.Warnf("%s: the rows run to %s, but none after %s can be used: are their columns named as in the model's spec?",
			rows.Place(slices.IndexFunc(rows.CopyTimes(), latest.Equal)), latest.Format(time.DateOnly), last.In(latest.Location()).Format(time.DateOnly))
	}
}

// firstHeldDay splits the new decisions at a midnight, since data.test_from is a date.
func firstHeldDay(times []time.Time) (time.Time, error) {
	count := len(times)
	recent, _ := slices.BinarySearchFunc(times, series.Midnight(times[count-1], 1-ampleHeld), time.Time.Compare)
	held := max(fewestHeld, min(count/heldPart, max(ampleHeld, count-recent)))
	day := series.Midnight(times[count-held], 0)
	if !day.After(times[0]) {
		day = series.Midnight(times[0], 1)
	}
	if day.After(times[count-fewestHeld]) {
		return day, train.TooLittleData("retraining needs a new day to learn from, and %d later rows to compare on", fewestHeld)
	}
	return day, nil
}

func (r *round) tooFew(count int) error {
	since := ""
	parts := r.current.Parts()
	if !parts.Provenance.To.IsZero() {
		since = ", which ends on " + parts.Provenance.To.Add(-time.Second).In(parts.Problem.Shared().Zone()).Format(time.DateOnly)
	}
	return train.TooLittleData("retraining needs %d new days or rows, and there are %d after the model's training data%s", fewestNew, count, since)
}

// holdOutRows splits data without times, whose rows are assumed to be oldest first.
func (r *round) holdOutRows() (holdout, error) {
	rows, err := r.files.Rows()
	if err != nil {
		return holdout{}, err
	}
	if rows.Timed() {
		return holdout{}, errors.New("the model was learnt from rows without times, and the data has them: give a spec with --spec")
	}
	seen := train.RowsSeen(r.current, rows)
	if seen == 0 {
		r.options.Warnf("the data lacks the rows that the model learnt from last, so all its rows count as new")
	}
	unseen := rows.Len() - seen
	if unseen < fewestNew {
		return holdout{}, r.tooFew(unseen)
	}
	cut := rows.Len() - min(max(unseen/heldPart, fewestHeld), mostHeldRows)
	return holdout{learnt: r.files.Window(0, cut), scored: r.files.Window(cut, rows.Len())}, nil
}
