#include "weft/graph/compile/emit/builder.hpp"

#include <bit>
#include <ranges>

#include <boost/container_hash/hash.hpp>

#include "weft/graph/ir/cancel.hpp"

namespace weft::compile {

RegType Reg::type() const { return builder->statement(*this).type; }
Reg Reg::like(double number) const { return builder->constant(type(), number); }

Reg operator+(Reg a, Reg b) { return a.builder->apply(Opcode::add, a.type(), a, b); }
Reg operator-(Reg a, Reg b) { return a.builder->apply(Opcode::subtract, a.type(), a, b); }
Reg operator*(Reg a, Reg b) { return a.builder->apply(Opcode::multiply, a.type(), a, b); }
Reg operator/(Reg a, Reg b) { return a.builder->apply(Opcode::divide, a.type(), a, b); }
Reg operator<(Reg a, Reg b) { return a.builder->compare(Opcode::less, a, b); }
Reg select(Reg condition, Reg a, Reg b) { return a.builder->apply(Opcode::select, a.type(), condition, a, b); }
Reg at_most(Reg a, Reg limit) { return select(limit < a, limit, a); }
Reg at_least(Reg a, Reg limit) { return select(a < limit, limit, a); }

Index operator+(Index a, Index b) {
  const Count constant = a.constant + b.constant;
  if (a.is_constant()) return {b.dynamic, constant};
  return {b.is_constant() ? a.dynamic : a.dynamic + b.dynamic, constant};
}

Index operator*(Index a, Count factor) {
  if (a.is_constant() || factor == 0) return a.constant * factor;
  return {factor == 1 ? a.dynamic : a.dynamic * a.dynamic.builder->integer({}, factor), a.constant * factor};
}

std::size_t Builder::Hash::operator()(const Statement& statement) const {
  std::size_t seed = boost::hash_value(statement.operands);
  boost::hash_combine(seed, statement.opcode);
  boost::hash_combine(seed, statement.immediate);
  boost::hash_combine(seed, statement.lanes);
  return seed;
}

Reg Builder::append(Statement statement) {
  throw_if_cancelled();
  function_.body.push_back(std::move(statement));
  return {this, static_cast<RegId>(function_.body.size() - 1)};
}

Reg Builder::intern(const Statement& statement) {
  const auto [entry, is_new] = interned_.try_emplace(statement);
  if (is_new) entry->second = append(statement).id;
  return {this, entry->second};
}

Reg Builder::integer(RegType type, Count number) { return apply(Opcode::constant, type, {}, {}, {}, number); }

Reg Builder::constant(RegType type, double number) {
  if (!is_float(type.scalar)) return integer(type, static_cast<Count>(number));
  return integer(type, std::bit_cast<Count>(type.scalar == Scalar::f32 ? static_cast<float>(number) : number));
}

Reg Builder::reg(Index index) {
  if (index.is_constant()) return integer({}, index.constant);
  return index.constant == 0 ? index.dynamic : index.dynamic + integer({}, index.constant);
}

Reg Builder::apply(Opcode opcode, RegType type, Reg a, Reg b, Reg c, Count immediate) {
  return intern({.opcode = opcode, .type = type, .operands = {a.id, b.id, c.id}, .immediate = immediate});
}

Reg Builder::compare(Opcode opcode, Reg a, Reg b) { return apply(opcode, {Scalar::boolean, a.type().lanes}, a, b); }

Reg Builder::convert(Reg x, Scalar scalar) {
  return x.type().scalar == scalar ? x : apply(Opcode::convert, {scalar, x.type().lanes}, x);
}

Reg Builder::permute(Reg x, const std::vector<Count>& lanes) {
  const RegType type{x.type().scalar, std::ssize(lanes)};
  if (x.type().lanes == 1) return type.lanes == 1 ? x : apply(Opcode::broadcast, type, x);
  return type.lanes == 1 ? apply(Opcode::extract, type, x, reg(lanes[0])) : shuffle(x, x, lanes);
}

Reg Builder::shuffle(Reg a, Reg b, std::vector<Count> lanes) {
  const RegType type{a.type().scalar, std::ssize(lanes)};
  return intern({.opcode = Opcode::shuffle, .type = type, .operands = {a.id, b.id, no_reg}, .lanes = std::move(lanes)});
}

Reg Builder::take(Reg x, Count first, Count count) {
  const Count width = x.type().lanes;
  if (first == 0 && count == width) return x;
  std::vector<Count> lanes;
  for (Count lane = 0; lane < count; ++lane) lanes.push_back(((first + lane) % width + width) % width);
  return permute(x, lanes);
}

Reg Builder::insert(Reg target, Count first, Reg source, Count source_first, Count count) {
  const Count width = target.type().lanes;
  const Reg aligned = take(source, source_first - first, width);
  if (count == width) return aligned;
  std::vector<Count> lanes;
  for (Count lane = 0; lane < width; ++lane)
    lanes.push_back(lane >= first && lane < first + count ? width + lane : lane);
  return shuffle(target, aligned, lanes);
}

std::optional<Reg> Builder::recall(const Contents& contents, BufferId buffer, Index index, Count lanes) {
  const auto found = contents.find(buffer);
  if (found == contents.end()) return std::nullopt;
  for (const auto& [at, value] : found->second) {
    const Count first = index.constant - at.constant;
    const bool covers = at.dynamic.id == index.dynamic.id && first >= 0 && first + lanes <= value.type().lanes;
    // A second load is cheaper than a shuffle of the first.
    if (covers && (&contents == &stored_ || lanes == value.type().lanes)) return take(value, first, lanes);
  }
  return std::nullopt;
}

Reg Builder::load(BufferId buffer, Index index, Count lanes) {
  if (const auto known = recall(stored_, buffer, index, lanes)) return *known;
  if (const auto known = recall(loaded_, buffer, index, lanes)) return *known;
  const Reg value = append({.opcode = Opcode::load,
                            .type = {module_.buffers[buffer].scalar, lanes},
                            .operands = {index.dynamic.id, no_reg, no_reg},
                            .immediate = index.constant,
                            .buffer = buffer});
  loaded_[buffer].push_back({index, value});
  return value;
}

void Builder::store(BufferId buffer, Index index, Reg value) {
  const auto may_overlap = [&](const Content& other) {
    return other.index.dynamic.id != index.dynamic.id ||
           (other.index.constant < index.constant + value.type().lanes &&
            index.constant < other.index.constant + other.value.type().lanes);
  };
  loaded_.erase(buffer);
  std::erase_if(stored_[buffer], may_overlap);
  stored_[buffer].push_back({index, value});
  append({.opcode = Opcode::store,
          .type = value.type(),
          .operands = {index.dynamic.id, value.id, no_reg},
          .immediate = index.constant,
          .buffer = buffer});
}

void Builder::prefetch(BufferId buffer, Index index) {
  append({.opcode = Opcode::prefetch,
          .operands = {index.dynamic.id, no_reg, no_reg},
          .immediate = index.constant,
          .buffer = buffer});
}

void Builder::forget_loads() { loaded_ = Contents(); }

void Builder::forget_memory() {
  stored_ = Contents();
  forget_loads();
}

Reg Builder::local(Reg initial) {
  const Reg result = append({.opcode = Opcode::local, .type = initial.type()});
  set(result, initial);
  return result;
}

Reg Builder::get(Reg local) {
  return append({.opcode = Opcode::get, .type = local.type(), .operands = {local.id, no_reg, no_reg}});
}

void Builder::set(Reg local, Reg value) {
  append({.opcode = Opcode::set, .type = local.type(), .operands = {local.id, value.id, no_reg}});
}

void Builder::loop(Index count, const std::function<void(Index)>& body) {
  if (count.is_constant() && count.constant <= 1) {
    if (count.constant == 1) body(0);
    return;
  }
  const Reg counter = append({.opcode = Opcode::loop, .operands = {reg(count).id, no_reg, no_reg}});
  forget_memory();
  body(counter);
  forget_memory();
  for (const Statement& inner : function_.body | std::views::drop(counter.id)) {
    throw_if_cancelled();
    if (const auto entry = interned_.find(inner); entry != interned_.end() && entry->second > counter.id) {
      interned_.erase(entry);
    }
  }
  append({.opcode = Opcode::end, .operands = {counter.id, no_reg, no_reg}});
}

void Builder::when(Reg condition, const std::function<void()>& body) {
  loop(convert(condition, Scalar::i64), [&](Index) { body(); });
}

void Builder::call_host(Count request) {
  append({.opcode = Opcode::call_host, .immediate = request});
  forget_memory();
}

}  // namespace weft::compile
