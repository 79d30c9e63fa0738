// An Oclgrind plugin that counts global memory traffic as a GPU would see it. Each launch adds a line to $ACCESS_LOG.
//
// A request is the n-th execution of one instruction, since the last barrier, by 32 neighbouring work-items. It moves
// whole sectors of 32 bytes.
#include <oclgrind/common.h>

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instruction.h>
#include <oclgrind/Context.h>
#include <oclgrind/Kernel.h>
#include <oclgrind/KernelInvocation.h>
#include <oclgrind/Memory.h>
#include <oclgrind/Plugin.h>
#include <oclgrind/WorkItem.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <unordered_map>
#include <unordered_set>

namespace {

using namespace oclgrind;

constexpr size_t WARP_SIZE = 32, SECTOR_BYTES = 32;

struct Totals {
  size_t groups, words_stored, sectors, fewest_sectors, divisions;
};

// One load or store in the source.
struct Site {
  size_t size;
  std::unordered_map<size_t, unsigned> executions;                     // of each work-item
  std::map<std::pair<size_t, unsigned>, std::vector<size_t>> requests; // the addresses, by warp and execution
};

size_t count_distinct(std::vector<size_t> values) {
  std::sort(values.begin(), values.end());
  return std::unique(values.begin(), values.end()) - values.begin();
}

class AccessCounter : public Plugin {
public:
  using Plugin::Plugin;

  bool isThreadSafe() const override { return false; }

  void kernelBegin(const KernelInvocation *) override {
    totals = {};
    sectors_read.clear();
    sectors_written.clear();
  }

  void memoryLoad(const Memory *memory, const WorkItem *item, size_t address, size_t size) override {
    if (memory->getAddressSpace() == AddrSpaceGlobal) record(item, address, size, sectors_read);
  }

  void memoryStore(const Memory *memory, const WorkItem *item, size_t address, size_t size, const uint8_t *) override {
    if (memory->getAddressSpace() != AddrSpaceGlobal) return;
    record(item, address, size, sectors_written);
    totals.words_stored += (size + 3) / 4;
  }

  // A compiler turns division by a constant into multiplication.
  void instructionExecuted(const WorkItem *, const llvm::Instruction *instruction, const TypedValue &) override {
    if (instruction->isIntDivRem() && !llvm::isa<llvm::Constant>(instruction->getOperand(1))) totals.divisions++;
  }

  void workGroupBarrier(const WorkGroup *, uint32_t) override { settle_requests(); }

  void workGroupComplete(const WorkGroup *) override {
    settle_requests();
    totals.groups++;
  }

  void kernelEnd(const KernelInvocation *launch) override {
    log << launch->getKernel()->getName() << ' ' << launch->getNumGroups().x << ' ' << totals.groups << ' '
        << SECTOR_BYTES * (sectors_read.size() + sectors_written.size()) << ' ' << totals.words_stored << ' '
        << totals.sectors << ' ' << totals.fewest_sectors << ' ' << totals.divisions << std::endl;
  }

private:
  void record(const WorkItem *item, size_t address, size_t size, std::unordered_set<size_t> &touched) {
    const size_t lane = item->getLocalID().x;
    Site &site = sites[item->getCurrentInstruction()];
    site.size = size;
    site.requests[{lane / WARP_SIZE, site.executions[lane]++}].push_back(address);
    touched.insert(address / SECTOR_BYTES);
    touched.insert((address + size - 1) / SECTOR_BYTES);
  }

  void settle_requests() {
    for (const auto &[instruction, site] : sites)
      for (const auto &[key, addresses] : site.requests) {
        std::vector<size_t> sectors;
        for (const size_t address : addresses) {
          sectors.push_back(address / SECTOR_BYTES);
          sectors.push_back((address + site.size - 1) / SECTOR_BYTES);
        }
        totals.sectors += count_distinct(sectors);
        totals.fewest_sectors += (count_distinct(addresses) * site.size + SECTOR_BYTES - 1) / SECTOR_BYTES;
      }
    sites.clear();
  }

  Totals totals{};
  std::unordered_map<const llvm::Instruction *, Site> sites;
  std::unordered_set<size_t> sectors_read, sectors_written;
  std::ofstream log{getenv("ACCESS_LOG")};
};

AccessCounter *counter;

} // namespace

extern "C" void initializePlugins(oclgrind::Context *context) {
  counter = new AccessCounter(context);
  context->registerPlugin(counter);
}

extern "C" void releasePlugins(oclgrind::Context *context) {
  context->unregisterPlugin(counter);
  delete counter;
}
