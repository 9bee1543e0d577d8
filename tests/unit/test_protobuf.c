/* The byte strings follow the encoding guide at protobuf.dev and IEEE 754. */
#include "source/protobuf.h"
#include "support.h"

#define MESSAGE(literal) protobuf_over(literal, sizeof(literal) - 1)

static const char every_wire_type[] = "\x08\x96\x01"
                                      "\x12\x07testing"
                                      "\x19\x00\x00\x00\x00\x00\x00\xf8\x3f"
                                      "\x25\x00\x00\x20\xc0"
                                      "\xd8\x06\xfe\xff\xff\xff\xff\xff\xff\xff\xff\x01";

static void reads_every_wire_type(void **state G_GNUC_UNUSED)
{
    struct protobuf message = MESSAGE(every_wire_type);
    struct protobuf_field field = {0};
    assert_true(protobuf_next(&message, &field) && field.number == 1 && field.value == 150);
    assert_true(protobuf_next(&message, &field) && protobuf_equals(field.bytes, "testing"));
    assert_true(protobuf_next(&message, &field) && protobuf_real(&field) == 1.5);
    assert_true(protobuf_next(&message, &field) && protobuf_real(&field) == -2.5);
    assert_true(protobuf_next(&message, &field) && field.number == 107);
    assert_true((int64_t)field.value == -2);
    assert_false(protobuf_next(&message, &field));
    assert_false(message.is_damaged);
}

static void looks_fields_up(void **state G_GNUC_UNUSED)
{
    struct protobuf message = MESSAGE("\x1a\x03\x08\x96\x01\x20\x07\x1a\x02\x08\x05");
    assert_int_equal(protobuf_integer(protobuf_child(message, 3), 1, 0), 150);
    assert_int_equal(protobuf_integer(message, 4, 0), 7);
    assert_int_equal(protobuf_integer(message, 3, 99), 99);
    assert_int_equal(protobuf_integer(protobuf_child(message, 4), 1, 99), 99);
    assert_true(protobuf_equals(protobuf_child(message, 9), ""));

    uint64_t sum = 0;
    for (struct protobuf child; protobuf_next_child(&message, 3, &child);)
        sum += protobuf_integer(child, 1, 0);
    assert_int_equal(sum, 155);
}

static void reads_varints_of_every_length(void **state G_GNUC_UNUSED)
{
    for (unsigned bits = 1; bits <= 64; bits++) {
        uint64_t expected = UINT64_C(0xd3a5c96e1b7f8245) >> (64 - bits), value = 0;
        uint8_t bytes[24];
        memset(bytes, 0xff, sizeof bytes);
        size_t size = (bits + 6) / 7;
        for (size_t i = 0; i < size; i++)
            bytes[i] = (expected >> 7 * i & 0x7f) | (i + 1 < size ? 0x80 : 0);
        for (size_t following = 0; following < 12; following++) {
            struct protobuf message = protobuf_over(bytes, size + following);
            assert_true(protobuf_varint(&message, &value));
            assert_int_equal(value, expected);
            assert_int_equal(protobuf_size(message), following);
        }
    }
}

static bool is_damaged(struct protobuf message)
{
    for (struct protobuf_field field; protobuf_next(&message, &field);)
        continue;
    return message.is_damaged;
}

static void a_cut_inside_a_field_is_damage(void **state G_GNUC_UNUSED)
{
    for (size_t size = 1; size < sizeof every_wire_type - 1; size++) {
        /* An allocation of the exact size lets the address sanitizer see a stray read. */
        g_autofree char *copy = g_malloc(size);
        memcpy(copy, every_wire_type, size);
        bool is_between_fields = size == 3 || size == 12 || size == 21 || size == 26;
        assert_int_equal(is_damaged(protobuf_over(copy, size)), !is_between_fields);
    }
}

static void malformed_fields_are_damage(void **state G_GNUC_UNUSED)
{
    assert_true(is_damaged(MESSAGE("\x00\x00")));                 /* field 0 */
    assert_true(is_damaged(MESSAGE("\x0b\x0c")));                 /* a group */
    assert_true(is_damaged(MESSAGE("\x0e\x00")));                 /* wire type 6 */
    assert_true(is_damaged(MESSAGE("\x88\x80\x80\x80\x10\x00"))); /* a 33-bit tag */
    assert_true(is_damaged(MESSAGE("\x08\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01")));
    assert_true(is_damaged(MESSAGE("\x0a\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01")));
    assert_false(is_damaged((struct protobuf){0}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_wire_type),
        cmocka_unit_test(looks_fields_up),
        cmocka_unit_test(reads_varints_of_every_length),
        cmocka_unit_test(a_cut_inside_a_field_is_damage),
        cmocka_unit_test(malformed_fields_are_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
