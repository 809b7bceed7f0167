package compare

import (
	"context"
	"fmt"
	"io"

	"github.com/edgerule/edgerule/internal/train/backend"
)

// The sizes of the paper's Table 8, at its batch and at the newsvendor example's.
var (
	itemCounts = []int{10, 100, 500, 1000}
	batchSizes = []int{128, 32}
)

// Report compares the GPU's steps with the CPU's and, if all match, times both
// on newsvendor networks with that many hidden units.
func Report(ctx context.Context, w io.Writer, cpu, gpu backend.Device, hidden int) error {
	if err := reportSteps(ctx, w, cpu, gpu, hidden); err != nil {
		return err
	}
	return reportTimes(ctx, w, cpu, gpu, hidden)
}

func reportSteps(ctx context.Context, w io.Writer, cpu, gpu backend.Device, hidden int) error {
	_, dual := Newsvendor(hidden, 0, batchSizes[0])
	cases := append(OddCases(), dual)
	for _, items := range itemCounts {
		primal, _ := Newsvendor(hidden, items, 0)
		primal.Batches = batchSizes
		cases = append(cases, primal)
	}
	fmt.Fprintln(w, "Steps on the GPU against the CPU (inputs-hidden-outputs):")
	failed := 0
	for _, c := range cases {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := Steps(cpu, gpu, c); err != nil {
			failed++
			fmt.Fprintf(w, "FAIL  %v: %v\n", c, err)
		} else {
			fmt.Fprintf(w, "ok    %v\n", c)
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d comparisons failed: do not train on this GPU", failed, len(cases))
	}
	return nil
}

func reportTimes(ctx context.Context, w io.Writer, cpu, gpu backend.Device, hidden int) error {
	fmt.Fprintf(w, "\nOne ALM-SGDA step with %d hidden units:\n", hidden)
	fmt.Fprintln(w, "items  batch     CPU ms     GPU ms   CPU/GPU")
	for _, batch := range batchSizes {
		for _, items := range itemCounts {
			if err := ctx.Err(); err != nil {
				return err
			}
			var milliseconds [2]float64
			for i, device := range []backend.Device{cpu, gpu} {
				took, err := stepTime(device, hidden, items, batch)
				if err != nil {
					return err
				}
				milliseconds[i] = 1000 * took.Seconds()
			}
			fmt.Fprintf(w, "%5d  %5d  %9.3f  %9.3f  %8.2f\n", items, batch, milliseconds[0], milliseconds[1], milliseconds[0]/milliseconds[1])
		}
	}
	return nil
}
