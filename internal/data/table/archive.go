package table

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/edgerule/edgerule/internal/support/memory"
)

// maxPartBytes limits the parts of a workbook that are parsed in memory: all but its cells and texts.
const maxPartBytes = 16 << 20

// checkArchive checks a workbook's declared sizes before anything is unpacked. The zip reader refuses
// a part that is larger than declared.
func checkArchive(packed []byte, quota *budget) error {
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		return fmt.Errorf("the workbook is damaged or cut short: %w", err)
	}
	var unpacked uint64
	isWorkbook := false
	for _, part := range archive.File {
		name := strings.ToLower(part.Name)
		isWorkbook = isWorkbook || strings.HasSuffix(name, "workbook.xml")
		unpacked += min(part.UncompressedSize64, maxUnpackedBytes+1)
		streamed := strings.Contains(name, "worksheets/sheet") || strings.HasSuffix(name, "sharedstrings.xml")
		parsed := strings.HasSuffix(name, ".rels") || strings.Contains(name, "theme") ||
			strings.HasSuffix(name, "styles.xml") || strings.HasSuffix(name, "workbook.xml") || strings.HasSuffix(name, "types].xml")
		if !streamed && parsed && part.UncompressedSize64 > maxPartBytes {
			return fmt.Errorf("the workbook's part %q unpacks to more than the limit of %d MiB", part.Name, maxPartBytes>>20)
		}
	}
	if !isWorkbook {
		return errors.New("this is a zip archive but no .xlsx workbook; unpack it, or save it as .xlsx or CSV")
	}
	if unpacked > maxUnpackedBytes {
		return fmt.Errorf("the workbook unpacks to more than the limit of %d MiB; save it as CSV", maxUnpackedBytes>>20)
	}
	// Real workbooks compress about tenfold. A small one is harmless at any ratio.
	const maxRatio = 200
	const harmless = 16 << 20
	if unpacked > harmless && unpacked > maxRatio*uint64(len(packed)) {
		return fmt.Errorf("the workbook unpacks to more than the limit of %d times its size", maxRatio)
	}
	quota.bytes -= int64(unpacked)
	if quota.bytes < 0 {
		return errTooManyBytes
	}
	if err := memory.Check(2 * int64(unpacked)); err != nil {
		return fmt.Errorf("the workbook needs %w; save it as CSV", err)
	}
	return nil
}
