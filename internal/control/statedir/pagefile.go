package statedir

import (
	"bytes"
	"encoding/binary"
	"hash/fnv"
	"os"
)

// bbolt panics, faults or loops on a damaged page, and has no way to step over one.
// So this file reads its format (version 2) directly, and trusts nothing in it.
// Integers are in the machine's byte order.
//
//	page:           id (8), flags (2), count (2), overflow pages (4), elements, keys and values
//	branch element: offset of the key (4), key size (4), child's page (8)
//	leaf element:   flags (4), offset of the key (4), key size (4), value size (4)
//	bucket value:   root page (8), sequence (8), and the page itself if the root is 0
//	meta:           magic, version, page size, flags (4 each), root bucket (16),
//	                free list's page, count of pages, transaction, FNV-1a checksum (8 each)
const (
	headerBytes = 16 // of a page, an element and a bucket alike
	metaBytes   = 64
	metaPages   = 2

	branchFlag   = 0x01
	leafFlag     = 0x02
	freelistFlag = 0x10
	bucketFlag   = 0x01
	// longCount in a free list's header says that its first element is the count.
	longCount = 0xFFFF

	minPageBytes = 1 << 10
	maxPageBytes = 64 << 10
	// maxDepth is far more than the levels of pages in any log.
	maxDepth = 64
)

var native = binary.NativeEndian

// entry is a key and its value, or a bucket within another.
type entry struct {
	// bucket is the path of its bucket, as "series/price". It is "" in the root and in an orphaned page.
	bucket     string
	key, value []byte
	isBucket   bool
	sequence   uint64
	// orphaned says that the root does not lead to it.
	orphaned bool
}

// pageFile goes through a database that may be damaged, once.
type pageFile struct {
	file      *os.File
	pageBytes uint64
	// root and freelist are pages, or 0 if no meta page is sound.
	root, freelist uint64

	// free is nil if the free list cannot be read. used marks the pages that were read, and their overflow.
	free, used, visited []bool
	// damaged says that the structure is not as bbolt leaves it, and holes names the buckets that lack a page.
	damaged bool
	holes   map[string]bool

	lastKeys map[string][]byte
	visit    func(entry)
}

func newPageFile(file *os.File) (*pageFile, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	f := &pageFile{file: file, pageBytes: uint64(os.Getpagesize()), holes: map[string]bool{}, lastKeys: map[string][]byte{}}
	pages := uint64(info.Size()) / f.pageBytes
	meta := f.latestMeta()
	if meta != nil {
		f.pageBytes = uint64(native.Uint32(meta[8:]))
		f.root = native.Uint64(meta[16:])
		f.freelist = native.Uint64(meta[32:])
		pages = min(native.Uint64(meta[40:]), uint64(info.Size())/f.pageBytes)
		f.damaged = pages < native.Uint64(meta[40:])
	}
	f.used = make([]bool, pages)
	f.visited = make([]bool, pages)
	f.readFreelist()
	return f, nil
}

// latestMeta returns the later of the two meta pages. A power cut can tear one, which is no damage.
func (f *pageFile) latestMeta() []byte {
	latest := f.metaAt(0)
	for offset := int64(minPageBytes); offset <= maxPageBytes; offset *= 2 {
		meta := f.metaAt(offset)
		if meta != nil && (latest == nil || native.Uint64(meta[48:]) > native.Uint64(latest[48:])) {
			latest = meta
		}
	}
	return latest
}

func (f *pageFile) metaAt(offset int64) []byte {
	meta := make([]byte, metaBytes)
	if _, err := f.file.ReadAt(meta, offset+headerBytes); err != nil {
		return nil
	}
	sum := fnv.New64a()
	sum.Write(meta[:56])
	if sum.Sum64() != native.Uint64(meta[56:]) || native.Uint32(meta[8:]) < minPageBytes {
		return nil
	}
	return meta
}

// read returns a page with its overflow, or nil if it is free, was read before, or is not one of those kinds.
func (f *pageFile) read(id uint64, kinds uint16) []byte {
	pages := uint64(len(f.used))
	if id < metaPages || id >= pages || f.visited[id] || f.free != nil && f.free[id] {
		return nil
	}
	page := make([]byte, f.pageBytes)
	if _, err := f.file.ReadAt(page, int64(id*f.pageBytes)); err != nil {
		return nil
	}
	flags := native.Uint16(page[8:])
	if native.Uint64(page) != id || flags&(flags-1) != 0 || flags&kinds == 0 {
		return nil
	}
	span := 1 + uint64(native.Uint32(page[12:]))
	if span > pages-id {
		f.damaged = true
		span = 1
	}
	if span > 1 {
		page = append(page, make([]byte, (span-1)*f.pageBytes)...)
		// What cannot be read stays zero, and fails its checksum.
		_, _ = f.file.ReadAt(page[f.pageBytes:], int64((id+1)*f.pageBytes))
	}
	f.visited[id] = true
	for p := id; p < id+span; p++ {
		f.damaged = f.damaged || f.used[p]
		f.used[p] = true
	}
	return page
}

func (f *pageFile) readFreelist() {
	page := f.read(f.freelist, freelistFlag)
	if page == nil {
		return
	}
	count := uint64(native.Uint16(page[10:]))
	ids := page[headerBytes:]
	if count == longCount {
		count = native.Uint64(ids)
		ids = ids[8:]
	}
	if count > uint64(len(ids)/8) {
		return
	}
	free := make([]bool, len(f.used))
	previous := uint64(metaPages - 1)
	for i := range count {
		id := native.Uint64(ids[8*i:])
		if id <= previous || id >= uint64(len(free)) {
			return
		}
		free[id] = true
		previous = id
	}
	f.free = free
}

// walk visits every entry that the root leads to.
func (f *pageFile) walk(visit func(entry)) {
	f.visit = visit
	f.descend(f.root, "", 0)
}

// sound reports, after walk, whether all was in order and each page is either in use or free.
func (f *pageFile) sound() bool {
	if f.damaged || f.free == nil {
		return false
	}
	for id := metaPages; id < len(f.used); id++ {
		if f.used[id] == f.free[id] {
			return false
		}
	}
	return true
}

// walkOrphans visits, after walk, the leaves that damage has cut off from the root.
// Without a free list these include pages that later ones have replaced.
func (f *pageFile) walkOrphans(visit func(entry)) {
	if f.free == nil && !f.damaged {
		return
	}
	f.visit = func(e entry) {
		e.orphaned = true
		visit(e)
	}
	walkLeaf := func(id uint64, bucket string) {
		page := f.read(id, leafFlag)
		if page != nil {
			f.walkPage(page, bucket, 0)
		}
	}
	// Pages that list series go first, so that the points below them are visited under their names.
	for id := range uint64(len(f.used)) {
		if f.free != nil && f.startsWithBucket(id) {
			walkLeaf(id, string(seriesBucket))
		}
	}
	for id := range uint64(len(f.used)) {
		walkLeaf(id, "")
	}
}

func (f *pageFile) startsWithBucket(id uint64) bool {
	flags := make([]byte, 4)
	_, err := f.file.ReadAt(flags, int64(id*f.pageBytes+headerBytes))
	return err == nil && native.Uint32(flags) == bucketFlag
}

// descend walks the tree under a page, and returns its first key.
func (f *pageFile) descend(id uint64, bucket string, depth int) []byte {
	page := f.read(id, branchFlag|leafFlag)
	if page == nil {
		f.damaged = true
		f.holes[bucket] = true
		return nil
	}
	return f.walkPage(page, bucket, depth)
}

func (f *pageFile) walkPage(page []byte, bucket string, depth int) (firstKey []byte) {
	if len(page) < headerBytes || depth > maxDepth {
		f.damaged = true
		return nil
	}
	isLeaf := native.Uint16(page[8:]) == leafFlag
	count := int(native.Uint16(page[10:]))
	// The keys and values follow the elements, without a gap.
	next := uint64(headerBytes * (1 + count))
	for i := range count {
		e, ok := parseElement(page, i, isLeaf)
		if !ok {
			f.damaged = true
			continue
		}
		f.damaged = f.damaged || e.offset != next
		next = e.offset + uint64(len(e.key)+len(e.value))
		if i == 0 {
			firstKey = e.key
		}
		if isLeaf {
			f.visitLeaf(e, bucket, depth)
		} else if !bytes.Equal(f.descend(e.child, bucket, depth+1), e.key) {
			f.damaged = true
		}
	}
	return firstKey
}

func (f *pageFile) visitLeaf(e element, bucket string, depth int) {
	if bytes.Compare(f.lastKeys[bucket], e.key) >= 0 {
		f.damaged = true
	}
	f.lastKeys[bucket] = e.key
	if e.flags == 0 {
		f.visit(entry{bucket: bucket, key: e.key, value: e.value})
		return
	}
	if e.flags != bucketFlag || len(e.value) < headerBytes {
		f.damaged = true
		return
	}
	f.visit(entry{bucket: bucket, key: e.key, isBucket: true, sequence: native.Uint64(e.value[8:])})
	inner := string(e.key)
	if bucket != "" {
		inner = bucket + "/" + inner
	}
	root := native.Uint64(e.value)
	if root == 0 {
		f.walkPage(e.value[headerBytes:], inner, depth+1)
	} else {
		f.descend(root, inner, depth+1)
	}
	delete(f.lastKeys, inner)
}

type element struct {
	// offset is that of the key in the page.
	offset     uint64
	key, value []byte
	flags      uint32
	child      uint64
}

// parseElement reports false if the element or its data lie outside the page.
func parseElement(page []byte, index int, isLeaf bool) (element, bool) {
	at := headerBytes * (1 + index)
	if at+headerBytes > len(page) {
		return element{}, false
	}
	var e element
	var valueBytes uint64
	fields := page[at:]
	if isLeaf {
		e.flags = native.Uint32(fields)
		valueBytes = uint64(native.Uint32(fields[12:]))
		fields = fields[4:]
	} else {
		e.child = native.Uint64(fields[8:])
	}
	e.offset = uint64(at) + uint64(native.Uint32(fields))
	keyEnd := e.offset + uint64(native.Uint32(fields[4:]))
	if keyEnd+valueBytes > uint64(len(page)) {
		return element{}, false
	}
	e.key = page[e.offset:keyEnd]
	e.value = page[keyEnd : keyEnd+valueBytes]
	return e, true
}
