#include "weft/graph/runtime/device/offload.hpp"

#include <algorithm>

#include "weft/graph/ir/cancel.hpp"

namespace weft::device {
namespace {

/// Lists of the host's, laid end to end so that one copy takes them all to the device.
class StagingBuffer {
 public:
  /// Returns where the list begins.
  template <class T>
  Count add(const std::vector<T>& list) {
    const Count offset = size();
    const auto added = std::as_bytes(std::span(list));
    bytes_.insert(bytes_.end(), added.begin(), added.end());
    bytes_.resize(static_cast<std::size_t>(compile::round_up(size(), alignof(double))));
    return offset;
  }

  [[nodiscard]] Count size() const { return std::ssize(bytes_); }
  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }

 private:
  std::vector<std::byte> bytes_;
};

/// Memory that keeps nothing from one run to the next. It is allocated when first needed, and a copy starts without.
class Scratch {
 public:
  Scratch() = default;
  Scratch(const Scratch& /*other*/) {}
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() = default;

  std::byte* reserve(Device& device, Count bytes) {
    if (bytes > bytes_) {
      memory_ = device.allocate(bytes);
      bytes_ = bytes;
    }
    return get();
  }
  [[nodiscard]] std::byte* get() const { return memory_.get(); }

 private:
  Allocation memory_;
  Count bytes_ = 0;
};

std::vector<double> gathered(const double* data, std::size_t width, std::span<const std::uint32_t> rows) {
  std::vector<double> numbers;
  numbers.reserve(rows.size() * width);
  for (const std::size_t row : rows) numbers.insert(numbers.end(), data + row * width, data + (row + 1) * width);
  return numbers;
}

class Offload final : public Executor {
 public:
  Offload(const Program& program, const Plan& plan, Device& device, const OffloadOptions& options)
      : Executor(program, plan),
        outputs_(program.outputs),
        device_(device),
        kernel_(std::make_shared<const Kernel>(run_passes(gpu_compilation(
            program, plan, options.mapping.value_or(choose_mapping(program, plan)), device.shared_bytes())))),
        launch_(device.load(*kernel_)),
        blocks_at_once_(std::clamp<Count>(options.arenas_bytes / kernel_->module().arena_bytes, 1, kernel_->blocks)),
        state_(device.allocate(kernel_->module().state_bytes)) {
    for (std::size_t slot = 0; slot < bindings().size(); ++slot) {
      const bool is_variable = slot < variables().size();
      fill(bindings()[slot],
           is_variable ? program.graph().variable(variables()[slot].name()).values : bindings()[slot].values);
    }
  }

  [[nodiscard]] std::unique_ptr<Executor> clone() const override {
    auto copy = std::make_unique<Offload>(*this);
    std::vector<std::byte> state(static_cast<std::size_t>(kernel_->module().state_bytes));
    copy->state_ = device_.allocate(kernel_->module().state_bytes);
    device_.download(state_.get(), state);
    device_.upload(state, copy->state_.get());
    return copy;
  }

  void read(std::size_t slot, std::span<double> values) const override {
    compile::require_numbers(numbers_per_row(variables().at(slot)), values.size());
    compile::Binding wanted = bindings()[slot];
    wanted.extent[compile::Dim::member] = static_cast<Count>(values.size() / variables()[slot].width());
    std::vector<std::byte> image = blank_image(wanted);
    device_.download(address(wanted), image);
    wanted.read(image.data(), values);
  }

  void write(std::size_t slot, std::span<const double> values) override {
    compile::require_numbers(numbers_per_row(variables().at(slot)), values.size());
    fill(bindings()[slot], values);
  }

  // The caller may change its data between runs, so each run sends the rows that it visits, already in order.
  void run_records(const Ports& ports, const Order& order, std::size_t first, std::size_t count) override {
    const auto rows = std::span(order.rows).first(order.starts[first + count]).subspan(order.starts[first]);
    if (rows.empty()) return;

    Arguments arguments = send(ports, rows, std::span(order.starts).subspan(first, count + 1));
    arguments.state = state_.get();
    arguments.arenas = arenas_.reserve(device_, blocks_at_once_ * kernel_->module().arena_bytes);
    for (; arguments.first_block < kernel_->blocks; arguments.first_block += blocks_at_once_) {
      throw_if_cancelled();
      launch_(std::min(blocks_at_once_, kernel_->blocks - arguments.first_block), arguments);
    }
    for (std::size_t port = 0; port < outputs_.size(); ++port) receive(port, rows, ports.outputs[port]);
  }

  void run_step(const Ports& /*ports*/) override { throw Error("a GPU does not take one row at a time"); }
  // Every run begins its records afresh.
  void reset() override {}

 private:
  [[nodiscard]] const std::vector<compile::Binding>& bindings() const { return kernel_->lowered.bindings; }

  [[nodiscard]] std::byte* address(const compile::Binding& binding) const {
    return state_.get() + kernel_->module().buffers[binding.view.tensor].location;
  }

  [[nodiscard]] std::vector<std::byte> blank_image(const compile::Binding& binding) const {
    const compile::Buffer& buffer = kernel_->module().buffers[binding.view.tensor];
    return std::vector<std::byte>(static_cast<std::size_t>(buffer.size * buffer.copies * bytes_of(buffer.scalar)));
  }

  /// `values` repeat until every member has its own, even those that only fill the last block.
  void fill(const compile::Binding& binding, std::span<const double> values) {
    const auto size = static_cast<std::size_t>(volume(binding.extent));
    std::vector<double> repeated;
    if (values.size() < size) {
      while (repeated.size() < size) repeated.insert(repeated.end(), values.begin(), values.end());
      values = std::span(repeated).first(size);
    }
    std::vector<std::byte> image = blank_image(binding);
    binding.write(image.data(), values);
    device_.upload(image, address(binding));
  }

  /// In one row of an output, as the kernel writes it.
  [[nodiscard]] std::size_t numbers_written(std::size_t port) const {
    return outputs_[port].width() * static_cast<std::size_t>(kernel_->members);
  }

  /// Uploads the rows and their records, and makes room for the outputs.
  Arguments send(const Ports& ports, std::span<const std::uint32_t> rows, std::span<const std::uint32_t> starts) {
    Order sent = Order::natural(rows.size(), {});
    sent.starts.clear();
    for (const std::uint32_t start : starts) sent.starts.push_back(start - starts[0]);
    StagingBuffer staged;
    const Count rows_at = staged.add(sent.rows);
    const Count starts_at = staged.add(sent.starts);
    std::vector<Count> inputs_at;
    for (std::size_t port = 0; port < inputs().size(); ++port) {
      inputs_at.push_back(staged.add(gathered(ports.inputs[port], inputs()[port].width(), rows)));
    }

    // The copy ends with the addresses of the ports, which are known only once it has a place.
    const auto table_bytes = static_cast<Count>((inputs().size() + outputs_.size()) * sizeof(std::byte*));
    std::byte* base = data_.reserve(device_, staged.size() + table_bytes);
    std::vector<std::byte*> input_addresses;
    for (const Count offset : inputs_at) input_addresses.push_back(base + offset);
    std::vector<std::byte*> output_addresses;
    for (std::size_t port = 0; port < outputs_.size(); ++port) {
      const auto bytes = static_cast<Count>(rows.size() * numbers_written(port) * sizeof(double));
      output_addresses.push_back(results_[port].reserve(device_, bytes));
    }
    const Arguments arguments{.inputs = base + staged.add(input_addresses),
                              .outputs = base + staged.add(output_addresses),
                              .rows = base + rows_at,
                              .starts = base + starts_at,
                              .records = std::ssize(starts) - 1};
    device_.upload(staged.bytes(), base);
    return arguments;
  }

  void receive(std::size_t port, std::span<const std::uint32_t> rows, double* output) const {
    std::vector<double> written(rows.size() * numbers_written(port));
    device_.download(results_[port].get(), std::as_writable_bytes(std::span(written)));
    const std::size_t wanted = numbers_per_row(outputs_[port]);
    for (std::size_t n = 0; n < rows.size(); ++n) {
      std::copy_n(&written[n * numbers_written(port)], wanted, output + rows[n] * wanted);
    }
  }

  Values outputs_;
  Device& device_;
  std::shared_ptr<const Kernel> kernel_;
  Launch launch_;
  Count blocks_at_once_;
  Allocation state_;
  Scratch arenas_;
  Scratch data_;
  std::vector<Scratch> results_{outputs_.size()};
};

}  // namespace

std::unique_ptr<Executor> make_offload(const Program& program, const Plan& plan, Device& device,
                                       const OffloadOptions& options) {
  return std::make_unique<Offload>(program, plan, device, options);
}

}  // namespace weft::device
