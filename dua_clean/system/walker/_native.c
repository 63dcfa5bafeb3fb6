/* The walker in C. reference.py defines both functions, and a test holds the two to the same answers.
 *
 * It opens directories to read them, and calls stat and readlink. It changes nothing, and decides nothing.
 */

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <sys/ioctl.h>

#include "listing.h"

#define NANOSECONDS 1000000000
#define MOST_OPEN 24
#ifdef __APPLE__
#define st_mtim st_mtimespec
#define st_ctim st_ctimespec
#endif

typedef struct {
    const char *head, *tail;
    Py_ssize_t head_length, tail_length;
} Shape;

/* A directory that is kept open, so that those in it are looked up by their names alone. */
typedef struct {
    PyObject *path;
    int descriptor;
} Open;

/* One call of sum_directories: its arguments, and what it has found so far. */
typedef struct {
    PyObject *unread_top; /* while it is open, and has not been read */
    PyObject *todo, *skip, *noticed, *foreign, *failures, *outward, *large;
    unsigned long long device, least;
    Py_ssize_t top_length, levels;
    uid_t uid;
    int apparent, rows, has_skip;
    Shape *shapes;
    Py_ssize_t shape_count;
    /* Shape n sets bit n % 64 for the bytes that a name of that shape can begin and end with. */
    uint64_t begins[256], ends[256], begins_any, ends_any;
    uint64_t size, entries;
    int64_t newest;
    Buffer names, links, row_paths, numbers, stamps;
    Open open[MOST_OPEN]; /* each lies below the one before it */
    int depth;
} Sum;

/* Appends a new reference, which may be the NULL of a failure. */
static int push(PyObject *list, PyObject *item) {
    int failed = item ? PyList_Append(list, item) : -1;
    Py_XDECREF(item);
    return failed;
}

static PyObject *join(PyObject *directory, const char *name, size_t length) {
    size_t above = PyBytes_GET_SIZE(directory);
    while (above && PyBytes_AS_STRING(directory)[above - 1] == '/') above--;
    PyObject *path = PyBytes_FromStringAndSize(NULL, above + 1 + length);
    if (path) {
        memcpy(PyBytes_AS_STRING(path), PyBytes_AS_STRING(directory), above);
        PyBytes_AS_STRING(path)[above] = '/';
        memcpy(PyBytes_AS_STRING(path) + above + 1, name, length);
    }
    return path;
}

static int64_t modified(const struct stat *status) {
    __int128 moment = (__int128)status->st_mtim.tv_sec * NANOSECONDS + status->st_mtim.tv_nsec;
    return moment > INT64_MAX ? INT64_MAX : moment < INT64_MIN ? INT64_MIN : (int64_t)moment;
}

static uint64_t amount_of(const Sum *sum, const struct stat *status) {
    return sum->apparent ? (uint64_t)status->st_size : (uint64_t)status->st_blocks * 512;
}

static int read_shapes(Sum *sum, PyObject *shapes) {
    sum->shape_count = shapes ? PyTuple_GET_SIZE(shapes) : 0;
    if (!(sum->shapes = PyMem_Calloc(sum->shape_count, sizeof(Shape)))) return PyErr_NoMemory(), -1;
    for (Py_ssize_t n = 0; n < sum->shape_count; n++) {
        Shape *shape = &sum->shapes[n];
        if (!PyArg_Parse(PyTuple_GET_ITEM(shapes, n), "(y#y#)", &shape->head, &shape->head_length,
                         &shape->tail, &shape->tail_length))
            return -1;
        uint64_t bit = (uint64_t)1 << n % 64;
        *(shape->head_length ? &sum->begins[Py_TOLOWER(shape->head[0])] : &sum->begins_any) |= bit;
        *(shape->tail_length ? &sum->ends[Py_TOLOWER(shape->tail[shape->tail_length - 1])] : &sum->ends_any) |= bit;
    }
    return 0;
}

static int same_letters(const char *one, const char *other, Py_ssize_t length) {
    while (length && Py_TOLOWER(one[length - 1]) == Py_TOLOWER(other[length - 1])) length--;
    return !length;
}

static int has_shape(const Sum *sum, const char *name, Py_ssize_t length) {
    uint64_t possible = (sum->begins[Py_TOLOWER(name[0])] | sum->begins_any) &
                        (sum->ends[Py_TOLOWER(name[length - 1])] | sum->ends_any);
    for (; possible; possible &= possible - 1)
        for (Py_ssize_t n = __builtin_ctzll(possible); n < sum->shape_count; n += 64) {
            const Shape *shape = &sum->shapes[n];
            if (length >= shape->head_length && length >= shape->tail_length &&
                same_letters(name, shape->head, shape->head_length) &&
                same_letters(name + length - shape->tail_length, shape->tail, shape->tail_length))
                return 1;
        }
    return 0;
}

/* Takes a new reference. Gives 1, 0, or -1 with an exception set. */
static int is_skipped(const Sum *sum, PyObject *key) {
    int found = key ? PySequence_Contains(sum->skip, key) : -1;
    Py_XDECREF(key);
    return found;
}

static int fail(Sum *sum, PyObject *path, int number) {
    return push(sum->failures, Py_BuildValue("Oi", path, number));
}

static int add_stamp(Sum *sum, PyObject *path, const struct stat *own) {
    char numbers[64];
    uint64_t changed = (uint64_t)own->st_ctim.tv_sec * NANOSECONDS + own->st_ctim.tv_nsec;
    int length = snprintf(numbers, sizeof numbers, "%llu %llu ", (unsigned long long)own->st_ino, (unsigned long long)changed);
    if (append(&sum->stamps, numbers, length) || append(&sum->stamps, PyBytes_AS_STRING(path), PyBytes_GET_SIZE(path) + 1))
        return PyErr_NoMemory(), -1;
    return 0;
}

/* How many levels below the top of the walk it is. */
static Py_ssize_t depth_of(const Sum *sum, PyObject *path) {
    Py_ssize_t depth = 0;
    for (Py_ssize_t at = sum->top_length; at < PyBytes_GET_SIZE(path); at++) depth += PyBytes_AS_STRING(path)[at] == '/';
    return depth;
}

/* Whether a symlink's text is absolute, or climbs above the top. One that cannot be read may. */
static int leads_out(int descriptor, const char *name, Py_ssize_t depth) {
    char text[4097], *rest;
    ssize_t length = readlinkat(descriptor, name, text, sizeof text - 1);
    if (length <= 0 || text[0] == '/') return 1;
    text[length] = 0;
    for (char *part = strtok_r(text, "/", &rest); part && depth >= 0; part = strtok_r(NULL, "/", &rest))
        depth += !strcmp(part, "..") ? -1 : strcmp(part, ".") != 0;
    return depth < 0;
}

/* Sums the directory that is open as `descriptor`, whose entries are in sum->names. */
static int add_entries(Sum *sum, PyObject *path, int descriptor, const struct stat *own) {
    uint64_t files = 0, linked = 0, amount = amount_of(sum, own);
    int64_t latest = INT64_MIN, lengths = 0;
    uint64_t stamps = 0;
    Py_ssize_t depth = sum->levels ? depth_of(sum, path) : 0;
    if (depth < sum->levels && add_stamp(sum, path, own)) return -1;
    for (Entry entry = {0}; next_entry(&sum->names, &entry);) {
        struct stat status;
        int is_directory = entry.type == DT_DIR, is_known = 1, skipped = 0;
        if (!is_directory) {
            if ((is_known = !fstatat(descriptor, entry.name, &status, AT_SYMLINK_NOFOLLOW))) {
                is_directory = S_ISDIR(status.st_mode);
            } else {
                int number = errno;
                if (push(sum->failures, Py_BuildValue("Ni", join(path, entry.name, entry.length), number))) return -1;
            }
        }
        if (has_shape(sum, entry.name, entry.length) &&
            push(sum->noticed, Py_BuildValue("NN", join(path, entry.name, entry.length), PyBool_FromLong(is_directory))))
            return -1;
        if (sum->has_skip) skipped = is_skipped(sum, PyBytes_FromStringAndSize(entry.name, entry.length));
        if (sum->has_skip && !skipped && is_directory) skipped = is_skipped(sum, join(path, entry.name, entry.length));
        if (skipped < 0) return -1;
        if (skipped || !is_known) continue;
        if (is_directory) {
            if (push(sum->todo, join(path, entry.name, entry.length))) return -1;
            continue;
        }
        if (sum->levels && S_ISLNK(status.st_mode) && leads_out(descriptor, entry.name, depth) &&
            push(sum->outward, join(path, entry.name, entry.length)))
            return -1;
        if (sum->least && amount_of(sum, &status) >= sum->least &&
            push(sum->large, Py_BuildValue("KNLK", (unsigned long long)amount_of(sum, &status), join(path, entry.name, entry.length),
                                           (long long)modified(&status), (unsigned long long)status.st_ino)))
            return -1;
        files++;
        amount += amount_of(sum, &status);
        if (__builtin_add_overflow(lengths, status.st_size, &lengths)) lengths = INT64_MAX;
        latest = Py_MAX(latest, modified(&status));
        stamps += (uint64_t)status.st_ctim.tv_sec * NANOSECONDS + status.st_ctim.tv_nsec + status.st_ino + status.st_size;
        if (status.st_nlink > 1) {
            uint64_t link[] = {status.st_ino, status.st_nlink, amount_of(sum, &status)};
            if (append(&sum->links, link, sizeof link)) return PyErr_NoMemory(), -1;
            linked++;
        }
    }
    sum->size += amount;
    sum->entries += 1 + files;
    sum->newest = Py_MAX(sum->newest, Py_MAX(latest, modified(own)));
    int64_t row[] = {modified(own), latest, files, amount, lengths, linked, (uint32_t)stamps};
    if (sum->rows && (append(&sum->row_paths, PyBytes_AS_STRING(path), PyBytes_GET_SIZE(path) + 1) ||
                      append(&sum->numbers, row, sizeof row)))
        return PyErr_NoMemory(), -1;
    return 0;
}

static void close_deepest(Sum *sum) {
    Open *deepest = &sum->open[--sum->depth];
    close(deepest->descriptor);
    Py_DECREF(deepest->path);
}

static void close_highest(Sum *sum) {
    close(sum->open[0].descriptor);
    Py_DECREF(sum->open[0].path);
    memmove(sum->open, sum->open + 1, --sum->depth * sizeof(Open));
}

/* From its parent if that is open. The directories that are not above it are closed. */
static int open_next(Sum *sum, const char *path) {
    const char *slash = strrchr(path, '/');
    int is_top = sum->unread_top && !strcmp(path, PyBytes_AS_STRING(sum->unread_top));
    sum->unread_top = NULL;
    if (is_top) return Py_DECREF(sum->open[0].path), sum->open[--sum->depth].descriptor;
    for (; sum->depth; close_deepest(sum)) {
        Open *deepest = &sum->open[sum->depth - 1];
        Py_ssize_t length = PyBytes_GET_SIZE(deepest->path);
        if (!slash || length > slash - path || path[length] != '/') continue;
        if (memcmp(path, PyBytes_AS_STRING(deepest->path), length)) continue;
        if (length == slash - path && slash[1]) return open_in(deepest->descriptor, slash + 1);
        break;
    }
    return open_directory(path);
}

static int add_directory(Sum *sum, PyObject *path) {
    struct stat own;
    int descriptor = open_next(sum, PyBytes_AS_STRING(path)), number = 0, is_known, failed = 0;
    sum->names.length = 0;
    if (descriptor < 0) {
        number = errno;
        is_known = !lstat(PyBytes_AS_STRING(path), &own) && S_ISDIR(own.st_mode);
    } else {
        number = (is_known = !fstat(descriptor, &own)) ? 0 : errno;
        /* A directory that can be listed may still be closed to us. Looking up "." in it tells. */
        struct stat again;
        int is_open_to_us = is_known && own.st_uid == sum->uid && own.st_mode & S_IXUSR;
        if (is_known && !is_open_to_us && fstatat(descriptor, ".", &again, 0)) number = errno;
        if (is_known && (unsigned long long)own.st_dev != sum->device) number = 0;
        else if (!number) number = read_entries(descriptor, &sum->names);
    }
    if (number) failed = fail(sum, path, number);
    if (is_known && !failed) {
        unsigned long long device = own.st_dev, owner = own.st_uid;
        if (device != sum->device || owner != sum->uid)
            failed = push(sum->foreign, Py_BuildValue("OKK", path, device, owner));
        if (device == sum->device && !failed) failed = add_entries(sum, path, descriptor, &own);
    }
    if (descriptor >= 0 && sum->depth == MOST_OPEN) close_highest(sum);
    if (descriptor >= 0) sum->open[sum->depth++] = (Open){Py_NewRef(path), descriptor};
    return failed;
}

static PyObject *bytes_of(const Buffer *buffer) {
    return PyBytes_FromStringAndSize(buffer->data, buffer->length);
}

static int begin(Sum *sum, PyObject *shapes) {
    return read_shapes(sum, shapes) || !(sum->noticed = PyList_New(0)) || !(sum->foreign = PyList_New(0)) ||
           !(sum->failures = PyList_New(0)) || !(sum->outward = PyList_New(0)) || !(sum->large = PyList_New(0));
}

static void end(Sum *sum) {
    while (sum->depth) close_deepest(sum);
    Py_XDECREF(sum->noticed);
    Py_XDECREF(sum->foreign);
    Py_XDECREF(sum->failures);
    Py_XDECREF(sum->outward);
    Py_XDECREF(sum->large);
    PyMem_Free(sum->shapes);
    free(sum->names.data);
    free(sum->links.data);
    free(sum->row_paths.data);
    free(sum->numbers.data);
    free(sum->stamps.data);
}

/* Gives its device, inode and generation. */
static PyObject *open_top(Sum *sum, PyObject *top) {
    struct stat own;
    uint64_t generation = 0;
    char *path;
    if (PyBytes_AsStringAndSize(top, &path, NULL)) return NULL;
    int descriptor = open_directory(path);
    if (descriptor >= 0) sum->open[sum->depth++] = (Open){Py_NewRef(top), descriptor};
    if (descriptor < 0 || fstat(descriptor, &own)) return PyErr_SetFromErrnoWithFilenameObject(PyExc_OSError, top);
#ifdef __linux__
    unsigned char bytes[8] = {0};
    if (!ioctl(descriptor, _IOR('v', 1, long), bytes)) /* FS_IOC_GETVERSION */
        for (int n = 0; n < 8; n++) generation = generation << 8 | bytes[n];
#endif
    sum->unread_top = top;
    sum->top_length = PyBytes_GET_SIZE(top);
    sum->device = own.st_dev;
    return Py_BuildValue("KKK", sum->device, (unsigned long long)own.st_ino, (unsigned long long)generation);
}

static PyObject *sum_directories(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Sum sum = {.uid = geteuid(), .newest = INT64_MIN};
    PyObject *top, *shapes, *identity = NULL, *tally = NULL;
    unsigned long long budget;
    if (!PyArg_ParseTuple(arguments, "O!SKpO!Op|nK", &PyList_Type, &sum.todo, &top, &budget, &sum.apparent,
                          &PyTuple_Type, &shapes, &sum.skip, &sum.rows, &sum.levels, &sum.least))
        return NULL;
    int failed = (sum.has_skip = PyObject_IsTrue(sum.skip)) < 0 || begin(&sum, shapes) || !(identity = open_top(&sum, top));
    for (Py_ssize_t left; !failed && (left = PyList_GET_SIZE(sum.todo)) && sum.entries < budget;) {
        PyObject *path = Py_NewRef(PyList_GET_ITEM(sum.todo, left - 1));
        char *checked; /* that it is bytes, and has no NUL */
        failed = PyBytes_AsStringAndSize(path, &checked, NULL) || PyList_SetSlice(sum.todo, left - 1, left, NULL) ||
                 add_directory(&sum, path);
        Py_DECREF(path);
    }
    if (!failed) {
        long long seconds = sum.newest / NANOSECONDS - (sum.newest % NANOSECONDS < 0);
        tally = Py_BuildValue("KKLNOOONNONOO", (unsigned long long)sum.size, (unsigned long long)sum.entries, seconds,
                              bytes_of(&sum.links), sum.noticed, sum.foreign, sum.failures, bytes_of(&sum.row_paths),
                              bytes_of(&sum.numbers), sum.outward, bytes_of(&sum.stamps), sum.large, identity);
    }
    Py_XDECREF(identity);
    end(&sum);
    return tally;
}

/* For each first byte of a marker, a bit for each length. So most names need not become strings. */
static PyObject *sieved;
static uint64_t sieve[256];

static int make_sieve(PyObject *markers) {
    if (markers == sieved) return 0;
    Py_CLEAR(sieved);
    memset(sieve, 0, sizeof sieve);
    PyObject *each = PyObject_GetIter(markers), *marker, *raw;
    while (each && (marker = PyIter_Next(each))) {
        if ((raw = PyUnicode_EncodeFSDefault(marker)))
            sieve[(unsigned char)PyBytes_AS_STRING(raw)[0]] |= (uint64_t)1 << PyBytes_GET_SIZE(raw) % 64;
        Py_XDECREF(raw);
        Py_DECREF(marker);
        if (!raw) break;
    }
    Py_XDECREF(each);
    if (PyErr_Occurred()) return -1;
    sieved = PyFrozenSet_CheckExact(markers) ? Py_NewRef(markers) : NULL;
    return 0;
}

static int sort_entries(const Sum *sum, int descriptor, PyObject *markers, PyObject *directories, PyObject *marks) {
    if (make_sieve(markers)) return -1;
    for (Entry entry = {0}; next_entry(&sum->names, &entry);) {
        struct stat status;
        int type = entry.type;
        if (type == DT_UNKNOWN && !fstatat(descriptor, entry.name, &status, AT_SYMLINK_NOFOLLOW))
            type = S_ISDIR(status.st_mode) ? DT_DIR : S_ISLNK(status.st_mode) ? DT_LNK : DT_REG;
        else if (type == DT_UNKNOWN && errno != ENOENT)
            return PyErr_SetFromErrno(PyExc_OSError), -1;
        int is_shaped = has_shape(sum, entry.name, entry.length);
        int may_be_marker = sieve[(unsigned char)entry.name[0]] >> entry.length % 64 & 1;
        if (!is_shaped && !may_be_marker && type != DT_DIR && type != DT_LNK) continue;
        PyObject *name = PyUnicode_DecodeFSDefaultAndSize(entry.name, entry.length);
        int is_marker = !name ? -1 : is_shaped ? 1 : PySequence_Contains(markers, name);
        int failed = is_marker < 0 || (is_marker && PySet_Add(marks, name)) ||
                     (type == DT_DIR && PyList_Append(directories, name)) ||
                     (type == DT_LNK && PyList_Append(sum->outward, name));
        Py_XDECREF(name);
        if (failed) return -1;
    }
    return 0;
}

/* Of the directory that list_directory has read. None if one of its files cannot be looked at. */
static PyObject *own_size(Sum *sum, PyObject *path, int descriptor, const struct stat *own) {
    if (!sum->least) Py_RETURN_NONE;
    int failed = !(sum->todo = PyList_New(0)) || add_entries(sum, path, descriptor, own);
    Py_XDECREF(sum->todo);
    if (failed) return NULL;
    if (PyList_GET_SIZE(sum->failures)) Py_RETURN_NONE;
    return Py_BuildValue("KNO", (unsigned long long)sum->size, bytes_of(&sum->links), sum->large);
}

static PyObject *list_directory(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Sum sum = {.newest = INT64_MIN};
    PyObject *path, *markers, *shapes = NULL, *directories = NULL, *marks = NULL, *size, *answer = NULL;
    struct stat own;
    int above = -1;
    const char *rest = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O|O!K(iy)", PyUnicode_FSConverter, &path, &markers, &PyTuple_Type, &shapes,
                          &sum.least, &above, &rest))
        return NULL;
    int descriptor = above < 0 ? open_directory(PyBytes_AS_STRING(path)) : open_in(above, rest);
    /* The stamp comes first, so that it shows a change made during the reading. */
    if (descriptor < 0 || fstat(descriptor, &own) || (errno = read_entries(descriptor, &sum.names)))
        PyErr_SetFromErrnoWithFilenameObject(PyExc_OSError, PyTuple_GET_ITEM(arguments, 0));
    else if (!begin(&sum, shapes) && !add_stamp(&sum, path, &own) && (directories = PyList_New(0)) &&
             (marks = PySet_New(NULL)) && !sort_entries(&sum, descriptor, markers, directories, marks) &&
             (size = own_size(&sum, path, descriptor, &own)))
        answer = Py_BuildValue("OOONN", directories, marks, sum.outward, bytes_of(&sum.stamps), size);
    if (descriptor >= 0) close(descriptor);
    end(&sum);
    Py_XDECREF(directories);
    Py_XDECREF(marks);
    Py_DECREF(path);
    return answer;
}

static PyMethodDef functions[] = {
    {"list_directory", list_directory, METH_VARARGS, NULL},
    {"sum_directories", sum_directories, METH_VARARGS, NULL},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_native", .m_methods = functions};

PyMODINIT_FUNC PyInit__native(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddIntConstant(module, "INTERFACE", 3)) Py_CLEAR(module);
    return module;
}
